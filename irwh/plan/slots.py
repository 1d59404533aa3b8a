"""The texts of an item that fill a layout's slots, and checks that the items have them."""

from collections.abc import Sequence

from irwh.config.parts import COLUMN, FIELD_NAMES, PIECES, SLOTS, slots_in
from irwh.config.recipes import Condition
from irwh.errors import InputError, suggest
from irwh.load.posed import POSED
from irwh.plan.item import Item
from irwh.plan.runs import Run
from irwh.resources import sql_file
from irwh.store.db import Row, literal, rows, value
from irwh.store.session import Session

COLUMNS = ("question_id", "answer", "topic", "difficulty")
# SQL over `problems` for each slot's text.
_TEXTS = {
    SLOTS["q"]: POSED,
    SLOTS["i"]: "skill_text",
    SLOTS["other"]: "skill_text",
    "{passage}": "passage",
    "{stem}": "question",
    "{options}": "lettered_options(choices)",
    f"{{{COLUMN}accepted_answers}}": "array_to_string(accepted_answers, ', ')",
    **{f"{{{COLUMN}{name}}}": name for name in COLUMNS},
}
# A column that gives the answer away for more than this share of the items is refused.
MOST_LEAKING = 0.5


def column_name(slot: str) -> str:
    return slot[1:-1].removeprefix(COLUMN)


def text_sql(slot: str) -> str:
    return _TEXTS.get(slot, f"metadata_value({literal(column_name(slot))}, metadata)")


def checked_pieces(
    tx: Session, run: Run, checksum: str, items: list[Item], conditions: Sequence[Condition]
) -> list[str]:
    """Refuse parts that the items cannot fill. Gives q's pieces, or just q if none is placed."""
    users = {slot: each for each in conditions for slot in each.slots if slot not in SLOTS.values()}
    if not users:
        return ["q"]
    chosen = {"checksum": checksum, "rows": [item.row_index for item in items]}

    def counts(slot: str) -> Row:
        return rows(tx.db, sql_file("plan/slot_values").replace("$text", text_sql(slot)), chosen)[0]

    for slot, condition in users.items():
        name, found = column_name(slot), counts(slot)
        where = f"The recipe for {condition.label} needs {{{name}}}"
        if not found["n_in_dataset"]:
            keys = value(tx.db, sql_file("plan/column_names"), [checksum])
            known = {*keys, *FIELD_NAMES, *COLUMNS} - {name}
            advice = f"{suggest(name, known, most=30)} Write {{{{ and }}}} for a plain brace."
            advice = advice if COLUMN in slot else "Leave it out of the recipe."
            raise InputError(f"{where}, which no problem of the dataset has. {advice}")
        if found["n_missing"]:
            raise InputError(
                f"{where}, which {found['n_missing']:,} of the items lack, such as "
                f'"{found["lacking_id"]}". Fill it in, or leave them out with data_sql.'
            )
        is_shown = any(slot in slots_in(each.layout) for each in conditions)
        if COLUMN in slot and is_shown:
            _check_leaks(tx, run, name, found)
    if not any(f"{{{piece}}}" in users for piece in PIECES):
        return ["q"]
    pieces = [piece for piece in PIECES if counts(f"{{{piece}}}")["n_missing"] < len(items)]
    for condition in conditions:
        _check_whole_question(tx, condition, pieces)
    return pieces


def _check_leaks(tx: Session, run: Run, name: str, found: Row) -> None:
    n_leaking, n_problems = found["n_leaking"], found["n_in_dataset"]
    is_common = n_leaking > MOST_LEAKING * n_problems
    fact = f"parts: {{{name}}} shows the gold answer of {n_leaking:,} of {n_problems:,} problems."
    if is_common and run.config.answer_leakage != "keep":
        raise InputError(f"{fact} If that is meant, set answer_leakage: keep.")
    if is_common or found["n_stating"]:
        tx.listener.notice(f"{fact} They stay in the statistics.")


def _check_whole_question(tx: Session, condition: Condition, pieces: Sequence[str]) -> None:
    shown = slots_in(condition.layout)
    if SLOTS["q"] in shown:
        return
    lack = f"The recipe for {condition.label} never shows the items'"
    advice = "In a part's text, {question} is the stem alone and {q} is all of it."
    if "options" in pieces and "{options}" not in shown:
        raise InputError(f"{lack} options, and the answer is a letter. Add options. {advice}")
    if "passage" in pieces and "{passage}" not in shown:
        tx.listener.notice(f"{lack} passage. If that is not meant, add passage. {advice}")
