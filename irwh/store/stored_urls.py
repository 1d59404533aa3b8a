"""Keeping the secrets in URLs out of the configs in `plans`, where older versions stored them."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from irwh.providers.urls import without_url_secrets


def without_secrets(plans: pa.RecordBatch) -> pa.RecordBatch:
    if "config" not in plans.schema.names:
        return plans
    given = plans["config"].to_pylist()
    if (cleaned := list(map(_cleaned, given))) == given:
        return plans
    place = plans.schema.get_field_index("config")
    return plans.set_column(place, "config", pa.array(cleaned, pa.string()))


def holds_secrets(plans: Path) -> bool:
    with pq.ParquetFile(plans) as reader:
        configs = reader.read(["config"])["config"].to_pylist()
    return any(_cleaned(config) != config for config in configs)


def _cleaned(config: str | None) -> str | None:
    if config is None or "?" not in config:
        return config
    given = json.loads(config)
    cleaned = without_url_secrets(given)
    return config if cleaned == given else json.dumps(cleaned)
