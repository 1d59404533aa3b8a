"""What is to be loaded, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from irwh.config.schema import RunConfig
from irwh.load.fields import FIELDS
from irwh.load.reading import READING_KEYS, Reading

FIELD_KEYS = tuple(f"field_{name}" for name in FIELDS)
SOURCE_KEYS = (*FIELD_KEYS, *READING_KEYS)


@dataclass(frozen=True)
class Source:
    name: str | None = None
    # A file, folder or glob, a tuple of those, an hf:// address, a frame, or nothing.
    data: object = None
    fields: Mapping[str, str] = field(default_factory=dict)
    sql: str | None = None
    reading: Reading = field(default_factory=Reading)


def source_with(name: str | None, data: object, sql: str | None, keys: Mapping[str, Any]) -> Source:
    """`keys` are config keys, of which those on fields and reading are used."""
    fields = {key.removeprefix("field_"): keys[key] for key in FIELD_KEYS if keys.get(key)}
    reading = Reading(**{key: keys[key] for key in READING_KEYS if key in keys})
    return Source(name, data, fields, sql, reading)


def source_of(config: RunConfig) -> Source:
    return source_with(config.dataset, config.data_path, config.data_sql, dict(config))
