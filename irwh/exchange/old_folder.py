"""Reading a result folder of the original tool: its rows, its settings and its own figures."""

import json
import math
import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
from pydantic import ValidationError

from irwh.config.files import read_config
from irwh.config.prompt_config import PromptConfig, with_recipes
from irwh.config.recipes import compile_condition, recipe_text
from irwh.config.schema import RunConfig
from irwh.config.secrets import refuse_keys
from irwh.config.spellings import modernised
from irwh.errors import InputError
from irwh.lines import numbered_lines
from irwh.providers.bodies import parse_json
from irwh.resources import sql_file
from irwh.score.result_texts import TEXT_COLUMNS
from irwh.store.db import Connection, Row, text_scan, value
from irwh.store.parquet import ROW_GROUP_BYTES, FileWriter
from irwh.store.session import Session

ROWS = "results.jsonl"
TOLERANCE = 1e-9
_STAGED = pa.schema(
    [("line_number", pa.int64()), *((name, pa.string()) for name in ("line", *TEXT_COLUMNS))]
)


def find_folders(root: Path) -> Iterator[Path]:
    """Result folders at or under `root`. Backups of a folder are not runs of their own."""
    for folder, inner, files in os.walk(root):
        inner[:] = sorted(name for name in inner if not name.startswith(("backup_", ".")))
        if ROWS in files or "config.json" in files:
            yield Path(folder)


def read_settings(folder: Path) -> dict[str, Any]:
    file = folder / "config.json"
    settings = read_config(file) if file.is_file() else {}
    try:
        refuse_keys(settings)
        return with_recipes(modernised(settings))
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None


def read_rows(tx: Session, folder: Path, settings: dict[str, Any]) -> bool:
    """Make `computed.old_rows` and `computed.old_texts`.

    Says whether the last line was torn, as a crash leaves it, and so is left out.
    """
    db, file, staged = tx.db, folder / ROWS, tx.space.new_file(".parquet")
    with FileWriter(staged, _STAGED, _STAGED.names) as writer:
        for batch in _staged_lines(file):
            writer.write(batch)
    db.execute(f"create or replace view computed.old_texts as from {text_scan([staged])}")
    query = (
        "select max(line_number), arg_max_null(line, line_number) is null from computed.old_texts"
    )
    [(last, is_torn)] = db.execute(query).fetchall()
    end = {"end": (last or 0) + (0 if is_torn else 1)}
    if number := value(db, sql_file("exchange/old_unusable_line"), end):
        raise InputError(
            f"{file}: row {number:,} is not a JSON object with question_id, k and gold_answer. "
            "Mend or remove it; nothing was imported."
        )
    max_tokens = settings.get("max_tokens") or RunConfig.model_fields["max_tokens"].default
    query = f"create or replace table computed.old_rows as {sql_file('exchange/old_rows')}"
    db.execute(query, end | {"max_tokens": max_tokens})
    return bool(is_torn)


def _staged_lines(file: Path) -> Iterator[pa.RecordBatch]:
    """Each line's long texts, and the rest of it as JSON, which is null if it cannot be read."""
    lines: list[Row] = []
    n_bytes = 0
    for number, line in numbered_lines(file):
        lines.append({"line_number": number} | _split(line))
        n_bytes += len(line)
        if n_bytes >= ROW_GROUP_BYTES:
            yield pa.RecordBatch.from_pylist(lines, _STAGED)
            lines, n_bytes = [], 0
    yield pa.RecordBatch.from_pylist(lines, _STAGED)


def _split(line: bytes) -> Row:
    try:
        row = parse_json(line)
    except ValueError:
        return {}
    texts = {name: row.pop(name, None) for name in TEXT_COLUMNS} if isinstance(row, dict) else {}
    return {"line": orjson.dumps(row).decode()} | {
        name: text if isinstance(text, str | None) else orjson.dumps(text).decode()
        for name, text in texts.items()
    }


def old_conditions(folder: Path, settings: dict[str, Any], ks: list[int]) -> list[dict[str, Any]]:
    """What each condition showed, with the original's two departures from irwh."""
    known = {
        key: v for key, v in settings["prompt_config"].items() if key in PromptConfig.model_fields
    }
    try:
        prompt = PromptConfig.model_validate(known)
        compiled = [compile_condition(prompt, k) for k in ks]
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"{folder / 'config.json'}: prompt_config.{place} is not valid.") from None
    except ValueError as error:
        raise InputError(f"{folder / 'config.json'}: {error}") from None
    is_original = not is_from_irwh(folder)
    conditions = []
    for condition in compiled:
        parts, instruction = condition.parts, condition.instruction
        if is_original and prompt.mode == "full_block":
            # It dropped insight copies beyond one a block.
            parts = tuple(part for part, _ in groupby(parts))
        if is_original and prompt.preamble is None and not getattr(prompt, condition.template):
            aim = "think step by step" if condition.template == "direct_template" else "be brief"
            instruction = f"(the original tool's wording, which asks to {aim})"
        conditions.append(
            {
                "k": condition.k,
                "recipe": recipe_text(parts),
                "parts": parts,
                "instruction": instruction,
            }
        )
    return conditions


def is_from_irwh(folder: Path) -> bool:
    return (folder / "manifest.json").is_file()


def check_aggregates(db: Connection, folder: Path) -> tuple[int, list[str]]:
    """How many of the folder's own figures were recomputed from `old_rows`, and which differ."""
    file = folder / "aggregate_summary.json"
    if not file.is_file():
        return 0, []
    try:
        recorded = read_config(file)
    except InputError:
        return 0, [f"{file.name} is not readable JSON"]
    computed = json.loads(value(db, sql_file("exchange/old_aggregates")))
    if is_from_irwh(folder):
        computed = {"conditions": computed["conditions"]}
    pairs = list(_paired(recorded, computed, ""))
    return len(pairs), [
        f"{name} is {theirs} there and {ours} from the rows"
        for name, theirs, ours in pairs
        if not math.isclose(theirs, ours, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    ]


def _paired(recorded: Any, computed: Any, name: str) -> Iterator[tuple[str, float, float]]:
    if isinstance(recorded, dict) and isinstance(computed, dict):
        for key in recorded.keys() & computed.keys():
            yield from sorted(_paired(recorded[key], computed[key], f"{name}.{key}".lstrip(".")))
    elif isinstance(recorded, int | float) and isinstance(computed, int | float):
        yield name, recorded, computed
