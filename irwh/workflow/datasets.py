"""Loading and listing datasets."""

import os
import textwrap
from pathlib import Path

from irwh.errors import InputError, suggest
from irwh.load.catalog import entries, list_datasets, sample_rows
from irwh.load.dataset import Dataset, Source, load_dataset
from irwh.load.fields import FIELDS
from irwh.store.db import Row
from irwh.store.store import Location
from irwh.text import counted, plain
from irwh.workflow.session import opened

SAMPLE_CHARS = 500
_NO_IDS = "  ids are row_0, row_1, ...; --field-question-id names a column for them"


def load_table(
    data: object = None,
    *,
    name: str | None = None,
    sql: str | None = None,
    warehouse: Location = None,
    **fields: str | None,
) -> Dataset:
    """Do what `irwh load` does, with a path, a catalog name, a Polars frame or an Arrow table.

    Keywords such as `field_question="problem"` say where the fields are.
    """
    keys = [f"field_{field}" for field in FIELDS]
    if unknown := [key for key in fields if key not in keys]:
        raise InputError(f'Unknown option "{unknown[0]}". {suggest(unknown[0], keys)}')
    if isinstance(data, str) and data in entries() and not Path(data).is_file():
        name, data = (name, entries()[data].path) if name else (data, None)
    elif isinstance(data, str | os.PathLike):
        data = Path(data).expanduser()
    columns = {key.removeprefix("field_"): column for key, column in fields.items() if column}
    with opened(warehouse) as store, store.transaction() as tx:
        dataset = load_dataset(tx, Source(name, data, columns, sql))
        tx.commit()
    return dataset


def loaded_text(dataset: Dataset) -> str:
    lines = [
        f'Dataset "{dataset.name}", version {dataset.checksum[:12]}: '
        f"{counted(dataset.n_rows, 'problem')}, "
        f"{dataset.n_with_insight:,} with an insight.",
        *(
            f'  {field} is from "{column}"'
            for field, column in dataset.fields.items()
            if field != column
        ),
        *([] if "question_id" in dataset.fields else [_NO_IDS]),
        *(
            f"  {counted(count, 'row')} dropped: {cause}"
            for cause, count in dataset.dropped.items()
        ),
    ]
    return plain("\n".join(lines))


def datasets_text(name: str | None, n_rows: int, location: Location) -> str:
    """The list of datasets, or samples of one. A catalog entry is read for that, and not stored."""
    with opened(location) as store, store.transaction() as tx:
        if name is None:
            return plain("\n".join(map(_listed, list_datasets(tx.db))))
        dataset = load_dataset(tx, Source(name))
        samples = map(_sample, sample_rows(tx.db, dataset.checksum, n_rows))
        return plain("\n\n".join([loaded_text(dataset), *samples]))


def _listed(row: Row) -> str:
    version = f", version {row['version']}" if row["version"] else ", not loaded"
    size = counted(row["n_rows"], "row") + ("" if row["version"] else " as published")
    source = textwrap.fill(row["source"] or "", 79, initial_indent="  ", subsequent_indent="  ")
    return f"{row['name']}: {size}; {row['state']}{version}\n{source}"


def _sample(row: Row) -> str:
    return "\n".join(
        textwrap.fill(
            text[:SAMPLE_CHARS] + (" [...]" if len(text) > SAMPLE_CHARS else ""),
            79,
            initial_indent=f"{field:<13}",
            subsequent_indent=" " * 13,
        )
        for field, text in row.items()
        if text not in (None, "{}")
    )
