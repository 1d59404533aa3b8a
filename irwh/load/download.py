"""Downloading a catalog entry from Hugging Face."""

import hashlib
import uuid
from pathlib import Path

import requests
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from irwh.env import variables
from irwh.errors import InputError
from irwh.load.catalog import Entry


def download(entry: Entry) -> None:
    """The file appears at `entry.path` only once it is whole and has the catalog's SHA-256."""
    target = entry.path
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    # The endpoint may hold a password, so neither it nor the errors that quote it are shown.
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            if _save(entry, draft) == entry.sha256:
                draft.replace(target)
                return
        finally:
            draft.unlink(missing_ok=True)
        cause = "what arrived does not have the catalog's SHA-256 checksum"
    except requests.RequestException as error:
        cause = f"the connection failed ({type(error).__name__})"
        if error.response is not None:
            cause = f"the server answered HTTP {error.response.status_code}"
    except OSError as error:
        cause = f"cannot write there ({error.strerror})"
    raise InputError(
        f"Cannot download {entry.name} to {target}: {cause}. Try again, set HF_ENDPOINT to a "
        f"mirror, or copy the file there from the Hugging Face dataset {entry.repository}."
    )


def _save(entry: Entry, file: Path) -> str:
    endpoint = (variables().get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    url = f"{endpoint}/datasets/{entry.repository}/resolve/main/data/{entry.file}"
    digest = hashlib.sha256()
    columns = "{task.description}", BarColumn(), DownloadColumn(), TimeRemainingColumn()
    with requests.get(url, stream=True, timeout=(15, 60)) as reply:
        reply.raise_for_status()
        with file.open("wb") as out, Progress(*columns, console=Console(stderr=True)) as progress:
            task = progress.add_task(f"Downloading {entry.name}", total=entry.n_bytes)
            for chunk in reply.iter_content(1 << 18):
                digest.update(chunk)
                progress.advance(task, out.write(chunk))
                if out.tell() > entry.n_bytes:
                    break
    return digest.hexdigest()
