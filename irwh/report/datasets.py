"""Datasets as text: what a load found, the list of them, and sample rows."""

import textwrap

from irwh.load.dataset import Dataset
from irwh.store.db import Row
from irwh.text import counted, plain

SAMPLE_CHARS = 500
_NO_IDS = "  ids are row_0, row_1, ...; --field-question-id names a column for them"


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


def listed_text(row: Row) -> str:
    version = f", version {row['version']}" if row["version"] else ", not loaded"
    size = counted(row["n_rows"], "row") + ("" if row["version"] else " as published")
    source = textwrap.fill(row["source"] or "", 79, initial_indent="  ", subsequent_indent="  ")
    return f"{row['name']}: {size}; {row['state']}{version}\n{source}"


def sample_text(row: Row) -> str:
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
