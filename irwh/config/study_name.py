"""The name of the study that a config describes."""

from collections.abc import Mapping
from typing import Any

from irwh.config.resolve import ConfigSource, read_source
from irwh.config.spellings import modernised


def study_name(source: ConfigSource, flags: Mapping[str, Any]) -> str | None:
    """For a config that resolves: its top-level `experiment_name`, else its file's name."""
    path, given = read_source(source)
    name = (modernised(dict(given)) | modernised(dict(flags))).get("experiment_name")
    if name is not None:
        return str(name)
    return path.stem if path else None
