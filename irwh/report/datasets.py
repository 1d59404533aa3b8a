"""Datasets as text: what a load found, the list of them, and sample rows."""

import textwrap
from collections.abc import Sequence

from irwh.load.dataset import Dataset, stored_dataset
from irwh.load.paths import quoted
from irwh.report.wording import clipped
from irwh.store.db import Connection, Row
from irwh.text import counted, plain

SAMPLE_CHARS = 500
EXAMPLE_END_CHARS = 1000
_NO_IDS = "  ids are row_0, row_1, ...; --field-question-id names a column for them"


def loaded_text(dataset: Dataset) -> str:
    lines = [
        f'Dataset "{dataset.name}", version {dataset.checksum[:12]}: '
        f"{counted(dataset.n_rows, 'problem')}, "
        f"{dataset.n_with_insight:,} with an insight.",
        *(_origin_line(field, column) for field, column in dataset.fields.items()),
        *([f"  not used: {quoted(dataset.unused)}"] if dataset.unused else []),
        *([f"  Hugging Face revision {dataset.revision}"] if dataset.revision else []),
        *(f"  {note}" for note in dataset.notes),
        *([] if "question_id" in dataset.fields else [_NO_IDS]),
        *(
            f"  {counted(count, 'row')} dropped: {cause}"
            for cause, count in dataset.dropped.items()
        ),
    ]
    return plain("\n".join(lines))


def _origin_line(field: str, column: str) -> str:
    verb = "are" if field in ("choices", "aliases") else "is"
    return f'  {field} {verb} from "{column}"'


def example_text(dataset: Dataset) -> str:
    """The first problem as a model will see it, and what counts as right."""
    assert dataset.example
    problem = dataset.example
    gold = clipped(problem["accepted"] or problem["answer"], SAMPLE_CHARS)
    return plain(
        f"--- Problem {problem['question_id']}, as the model will see it ---\n"
        f"{_middle_cut(problem['question'])}\n--- Gold answer ---\n{gold}"
    )


def _middle_cut(text: str) -> str:
    """A long passage must not push the question and its options out of view."""
    if len(text) <= 2 * EXAMPLE_END_CHARS:
        return text
    return f"{text[:EXAMPLE_END_CHARS]} [...] {text[-EXAMPLE_END_CHARS:]}"


def readings_text(db: Connection, run_ids: Sequence[str]) -> str:
    """How each dataset of these runs was read."""
    query = (
        "select distinct unnest([dataset, library]), unnest([dataset_checksum, library_checksum]) "
        "from runs where run_id in ? order by all"
    )
    used = db.execute(query, [list(run_ids)]).fetchall()
    return "\n\n".join(loaded_text(stored_dataset(db, *version)) for version in used if version[0])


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
