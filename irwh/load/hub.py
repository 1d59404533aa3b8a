"""Datasets on Hugging Face: a split by its hf:// address, or a file of the catalog."""

import json
import os
import re
import shutil
import subprocess
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from irwh.env import variables
from irwh.errors import InputError
from irwh.listener import Listener
from irwh.load.catalog import Entry
from irwh.load.limits import MAX_DOWNLOAD_BYTES

SCHEME = "hf://"
_NAME = r"\w[\w.+ -]*"
_ADDRESS = re.compile(
    rf"hf://(?:datasets/)?({_NAME}/{_NAME})(?:@([0-9a-f]{{40}}))?(?:/({_NAME}))?(?:/({_NAME}))?/?"
)


@dataclass(frozen=True)
class Address:
    repository: str
    # A commit of the branch on which the Hub keeps its Parquet copies.
    revision: str | None
    config: str | None
    split: str | None

    def __str__(self) -> str:
        pinned = f"{self.repository}@{self.revision}" if self.revision else self.repository
        return SCHEME + "/".join(filter(None, [pinned, self.config, self.split]))

    @property
    def default_name(self) -> str:
        config = None if self.config == "default" else self.config
        return "-".join(filter(None, [self.repository.split("/")[1], config, self.split]))


class Download(NamedTuple):
    files: list[Path]
    revision: str


def parse_address(text: str) -> Address:
    if not (found := _ADDRESS.fullmatch(text.strip())):
        raise InputError(
            "An address on Hugging Face is hf://OWNER/NAME/CONFIG/SPLIT, with @COMMIT after the "
            "name to pin it."
        )
    return Address(*found.groups())


def download_split(address: Address, listener: Listener) -> Download:
    """The split's Parquet files, in Hugging Face's own cache."""
    job = vars(address) | {"most_bytes": MAX_DOWNLOAD_BYTES}
    return _download(str(address), job, listener, advice="")


def download_entry(entry: Entry, listener: Listener) -> str:
    """Put the file at `entry.path`, whole or not at all, and give the commit that it is from."""
    job = {"repository": entry.repository, "file": f"data/{entry.file}", "sha256": entry.sha256}
    advice = f" Or copy the file to {entry.path} from the Hugging Face dataset {entry.repository}."
    [file], revision = _download(entry.name, job | {"most_bytes": entry.n_bytes}, listener, advice)
    draft = entry.path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        entry.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            shutil.copyfile(file, draft)
            draft.replace(entry.path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {entry.path}: {error.strerror}.") from None
    return revision


def _download(name: str, job: dict[str, Any], listener: Listener, advice: str) -> Download:
    """huggingface_hub takes its settings from the environment as it is imported, and prints.

    So it gets a process of its own, with the variables of `.env`. Its stderr is dropped, since
    its messages quote the endpoint, which may hold a password.
    """
    environment = {"HF_HUB_DISABLE_TELEMETRY": "1"} | variables()
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    if bundle := environment.get("REQUESTS_CA_BUNDLE"):
        environment.setdefault("SSL_CERT_FILE", bundle)
    message = {"error": "the download ended with no result. Try again."}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "irwh.load.hub_client", json.dumps(job)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment,
    ) as client:
        assert client.stdout
        try:
            for said in map(json.loads, client.stdout):
                if "notice" in said:
                    listener.notice(f"Downloading {name}: {said['notice']}")
                else:
                    message = said
        finally:
            client.kill()
    if "error" in message:
        raise InputError(f"Cannot download {name}: {message['error']}{advice}")
    return Download(list(map(Path, message["files"])), message["revision"])
