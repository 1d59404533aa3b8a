"""Keeping the secrets in URLs out of plans and failures, where older versions stored them."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from irwh.providers.credentials import Credentials
from irwh.providers.urls import query_values, without_url_secrets

# By table. Plans come last, since it takes them to know the secrets in the others.
COLUMNS = {"failures": "message", "plans": "config"}


def without_secrets(
    table: str, batch: pa.RecordBatch, values: tuple[str, ...] = ()
) -> pa.RecordBatch:
    """`values` are those of `planned_values`, which a message may quote without their URL."""
    if (column := COLUMNS.get(table)) not in batch.schema.names:
        return batch
    given = batch[column].to_pylist()
    clean = _cleaned_config if table == "plans" else Credentials(query_values=values).redact_message
    if (cleaned := [text and clean(text) for text in given]) == given:
        return batch
    place = batch.schema.get_field_index(column)
    return batch.set_column(place, column, pa.array(cleaned, pa.string()))


def holds_secrets(table: str, file: Path, values: tuple[str, ...]) -> bool:
    """A damaged file is left to the checks that name it."""
    if table in COLUMNS:
        with suppress(OSError, ValueError), pq.ParquetFile(file) as reader:
            batches = reader.iter_batches(columns=[COLUMNS[table]])
            return any(without_secrets(table, each, values) is not each for each in batches)
    return False


def planned_values(plans: Iterable[Path]) -> tuple[str, ...]:
    """The values in the queries of these plans' URLs, but for those that are hidden already."""
    urls = set()
    for file in plans:
        with suppress(OSError, ValueError), pq.ParquetFile(file) as reader:
            for config in reader.read(["config"])["config"].to_pylist():
                if config and _cleaned_config(config) != config:
                    given = json.loads(config)
                    urls |= {given[key] or "" for key in given if key.endswith("_url")}
    return tuple(value for url in sorted(urls) for value in query_values(url))


def _cleaned_config(config: str) -> str:
    if "?" not in config:
        return config
    given = json.loads(config)
    cleaned = without_url_secrets(given)
    return config if cleaned == given else json.dumps(cleaned)
