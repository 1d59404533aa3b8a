"""Downloading a catalog entry from Hugging Face."""

import hashlib
import uuid
from pathlib import Path

import requests
from requests.utils import should_bypass_proxies

from irwh.env import variables
from irwh.errors import InputError
from irwh.listener import Listener
from irwh.load.catalog import Entry

_CONNECT_S, _READ_S = 15, 60
_CHUNK_BYTES = 1 << 18
_BYTES_PER_NOTICE = 10_000_000


def download(entry: Entry, listener: Listener) -> None:
    """The file appears at `entry.path` only once it is whole and has the catalog's SHA-256."""
    target = entry.path
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    # The endpoint may hold a password, so neither it nor the errors that quote it are shown.
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            if _save(entry, draft, listener) == entry.sha256:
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
        # requests reports a CA bundle that is missing as an OSError with no number.
        cause = f"cannot write there ({error.strerror})" if error.errno else str(error)
    raise InputError(
        f"Cannot download {entry.name} to {target}: {cause}. Try again, set HF_ENDPOINT to a "
        f"mirror, or copy the file there from the Hugging Face dataset {entry.repository}."
    )


def _save(entry: Entry, file: Path, listener: Listener) -> str:
    """Write the download to the file, and give its SHA-256."""
    environment = variables()
    endpoint = (environment.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    url = f"{endpoint}/datasets/{entry.repository}/resolve/main/data/{entry.file}"
    bundle = environment.get("REQUESTS_CA_BUNDLE") or environment.get("CURL_CA_BUNDLE")
    digest = hashlib.sha256()
    next_notice = 0
    with requests.get(
        url,
        stream=True,
        timeout=(_CONNECT_S, _READ_S),
        proxies=_proxies(url, environment),
        verify=bundle or True,
    ) as reply:
        reply.raise_for_status()
        with file.open("wb") as out:
            for chunk in reply.iter_content(_CHUNK_BYTES):
                if out.tell() >= next_notice:
                    done = f"{out.tell() / 1e6:.0f} of {entry.n_bytes / 1e6:.1f} MB"
                    listener.notice(f"Downloading {entry.name}: {done}")
                    next_notice += _BYTES_PER_NOTICE
                digest.update(chunk)
                out.write(chunk)
                if out.tell() > entry.n_bytes:
                    break
    return digest.hexdigest()


def _proxies(url: str, environment: dict[str, str]) -> dict[str, str]:
    """Proxies by scheme. requests would read the process's variables, and miss those of `.env`."""
    # Sorted, so that a lower-case name wins over its upper-case twin, as is the convention.
    proxies = {
        name.lower().removesuffix("_proxy"): address
        for name, address in sorted(environment.items())
        if name.lower().endswith("_proxy") and address
    }
    exempt = proxies.pop("no", "")
    if should_bypass_proxies(url, exempt):
        return {"no_proxy": exempt}
    return proxies
