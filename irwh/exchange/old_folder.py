"""Reading a result folder of the original tool: its rows, its settings and its own figures."""

import json
import math
import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import duckdb
from pydantic import ValidationError

from irwh.config.files import read_config
from irwh.config.recipes import compile_condition, recipe_text
from irwh.config.resolve import with_recipes
from irwh.config.schema import PromptConfig, RunConfig
from irwh.config.secrets import refuse_keys
from irwh.config.spellings import modernised
from irwh.errors import InputError
from irwh.resources import sql_file
from irwh.store.db import Connection, file_literal, value

ROWS = "results.jsonl"
TOLERANCE = 1e-9
_UNUSABLE = """
    select min(line_number) from old_lines
    where line is null or json_type(line) != 'OBJECT'
        or (line ->> 'question_id') is null or (line ->> 'gold_answer') is null
        or try_cast(line ->> 'k' as integer) is null
"""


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


def read_rows(db: Connection, folder: Path, settings: dict[str, Any]) -> bool:
    """Fill the temp table `old_rows`. Says whether a torn last line, as a crash leaves, was cut."""
    file = folder / ROWS
    longest = min(max(file.stat().st_size, 2**24), 2**26)
    try:
        db.execute(
            "create or replace temp table old_lines as "
            "select json as line, ordinality as line_number "
            f"from read_ndjson_objects({file_literal(file)}, ignore_errors = true, "
            f"hive_partitioning = false, maximum_object_size = {longest}) with ordinality"
        )
        _mend_lines(db, file)
        last = value(db, "select max(line_number) from old_lines")
        is_torn = bool(
            value(db, "delete from old_lines where line_number = ? and line is null", [last])
        )
    except duckdb.InvalidInputException as error:
        raise InputError(f"{file}: {error}") from None
    if number := value(db, _UNUSABLE):
        raise InputError(
            f"{file}: row {number:,} is not a JSON object with question_id, k and gold_answer. "
            "Mend or remove it; nothing was imported."
        )
    max_tokens = settings.get("max_tokens") or RunConfig.model_fields["max_tokens"].default
    query = f"create or replace temp table old_rows as {sql_file('exchange/old_rows')}"
    db.execute(query, {"max_tokens": max_tokens})
    db.execute("drop table old_lines")
    return is_torn


def _mend_lines(db: Connection, file: Path) -> None:
    """Python wrote these files, and its JSON allows half a surrogate pair. DuckDB's does not."""
    unread = set(value(db, "select list(line_number) from old_lines where line is null") or [])
    if not unread:
        return
    with file.open("rb") as lines:
        for number, line in enumerate(filter(bytes.strip, lines), start=1):
            if number in unread:
                try:
                    text = json.dumps(json.loads(line), ensure_ascii=False)
                except (ValueError, RecursionError):
                    continue
                mended = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
                db.execute("update old_lines set line = ? where line_number = ?", [mended, number])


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
