"""The process that talks to Hugging Face. It takes a job as JSON, and prints lines of JSON."""

import hashlib
import json
import sys
import time
from collections import defaultdict
from http import HTTPStatus
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, RepoFile, errors, hf_hub_download

PARQUET_BRANCH = "refs/convert/parquet"
# The Hub converts only the start of a very large split, and marks its folder so.
_PARTIAL = "partial-"
_SHOWN_SPLITS = 30
_TIMEOUT_S = 30
_BUSY_WAITS_S = (1, 4, 15)
_CAUSES = {
    errors.GatedRepoError: "it is gated. Accept its terms on its page, and set HF_TOKEN.",
    errors.RepositoryNotFoundError: "no such dataset. Check its name; if private, set HF_TOKEN.",
    errors.RevisionNotFoundError: (
        "the Hub has no such revision, or no Parquet copy of it. Download its files and load those."
    ),
    errors.OfflineModeIsEnabled: "HF_HUB_OFFLINE is set.",
}


class Refused(Exception):
    """Its message may be shown to the user."""


def say(**message: Any) -> None:
    print(json.dumps(message), flush=True)


def fetch_split(
    repository: str, revision: str | None, config: str | None, split: str | None, most_bytes: int
) -> None:
    api = HfApi()
    commit = revision or _latest_commit(api, repository)
    folders = defaultdict(list)
    for file in api.list_repo_tree(
        repository, recursive=True, revision=commit, repo_type="dataset"
    ):
        if isinstance(file, RepoFile) and file.path.endswith(".parquet"):
            folders[file.path.rpartition("/")[0]].append(file)
    files = sorted(folders[_folder(list(folders), config, split)], key=lambda file: file.path)
    _check_size(sum(file.size for file in files), most_bytes)
    paths = []
    for number, file in enumerate(files, 1):
        say(notice=f"file {number} of {len(files)}, {file.size / 1e6:.1f} MB")
        digest = file.lfs.sha256 if file.lfs else file.blob_id
        paths.append(_checked_file(repository, file.path, commit, digest))
    say(files=paths, revision=commit)


def fetch_file(repository: str, file: str, sha256: str, most_bytes: int) -> None:
    found = hf_hub_download(repository, file, repo_type="dataset", dry_run=True)
    _check_size(found.file_size or 0, most_bytes)
    say(notice=f"{most_bytes / 1e6:.1f} MB")
    path = _checked_file(repository, file, found.commit_hash, sha256)
    say(files=[path], revision=found.commit_hash)


def _latest_commit(api: HfApi, repository: str) -> str:
    """The one request that huggingface_hub does not itself repeat when the Hub is busy."""
    waits = list(_BUSY_WAITS_S)
    while True:
        try:
            return str(
                api.dataset_info(repository, revision=PARQUET_BRANCH, timeout=_TIMEOUT_S).sha
            )
        except errors.HfHubHTTPError as error:
            if error.response.status_code != HTTPStatus.TOO_MANY_REQUESTS or not waits:
                raise
        time.sleep(waits.pop(0))


def _folder(folders: list[str], config: str | None, split: str | None) -> str:
    """The one folder that the address fits. A lone word may be the config or the split."""
    words = [word for word in (config, split) if word]
    fitting = [
        folder
        for folder in folders
        if folder.split("/") == words or (len(words) < 2 and set(words) <= set(folder.split("/")))
    ]
    if len(fitting) == 1:
        return fitting[0]
    if (partial := f"{config}/{_PARTIAL}{split}") in folders:
        raise Refused(f"the Hub has only the start of it as Parquet. To load that, say {partial}.")
    listed = sorted(fitting or folders)
    more = ", ..." if len(listed) > _SHOWN_SPLITS else "."
    raise Refused(f"end the address with one of: {', '.join(listed[:_SHOWN_SPLITS])}{more}")


def _check_size(n_bytes: int, most_bytes: int) -> None:
    if n_bytes > most_bytes:
        raise Refused(f"it has {n_bytes:,} bytes, over the limit of {most_bytes:,}.")


def _checked_file(repository: str, name: str, commit: str, digest: str) -> str:
    """`digest` is a SHA-256, or else git's own hash. huggingface_hub checks neither."""
    path = Path(hf_hub_download(repository, name, repo_type="dataset", revision=commit))
    is_sha256 = len(digest) == hashlib.sha256().digest_size * 2
    start = hashlib.sha256() if is_sha256 else hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        found = hashlib.file_digest(file, lambda: start).hexdigest()
    if found != digest:
        # Left in the cache, it would be taken again.
        path.resolve().unlink()
        path.unlink(missing_ok=True)
        kind = "SHA-256" if is_sha256 else "git"
        raise Refused(f"{name} does not have the expected {kind} checksum. Try again.")
    return str(path)


def _cause(error: BaseException) -> str:
    """Never the library's own words, which quote the endpoint."""
    if isinstance(error, Refused):
        return str(error)
    if known := next((text for kind, text in _CAUSES.items() if isinstance(error, kind)), None):
        return known
    if isinstance(error, errors.HfHubHTTPError):
        cause = f"the server answered HTTP {error.response.status_code}"
    elif error.__cause__:
        return _cause(error.__cause__)
    else:
        detail = error.strerror if isinstance(error, OSError) else None
        cause = f"the transfer failed ({detail or type(error).__name__})"
    return f"{cause}. Try again, or set HF_ENDPOINT to a mirror."


if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    try:
        (fetch_file if "file" in job else fetch_split)(**job)
    except Exception as error:
        say(error=_cause(error))
