"""The name of the study that a config describes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from irwh.config.files import find_config, read_config
from irwh.config.resolve import ConfigSource
from irwh.config.spellings import modernised


def study_name(source: ConfigSource, flags: Mapping[str, Any]) -> str | None:
    """For a config that resolves: its top-level `experiment_name`, else its file's name."""
    path = find_config(str(source)) if isinstance(source, str | Path) else None
    given = read_config(path) if path else source if isinstance(source, Mapping) else {}
    name = (modernised(dict(given)) | modernised(dict(flags))).get("experiment_name")
    if name is not None:
        return str(name)
    return path.stem if path else None
