"""Expanding a run's items and conditions into `conditions`, `prompts` and `trials`."""

from collections.abc import Sequence

from irwh.config.parts import SLOTS
from irwh.config.recipes import Condition
from irwh.errors import InputError
from irwh.plan.contents import contents_of
from irwh.plan.item import Item
from irwh.plan.runs import Run
from irwh.plan.slots import checked_pieces
from irwh.resources import sql_file
from irwh.store.session import Session

MAX_TRIALS = 20_000_000


class TrialWriter:
    """Drafts the trials of one run after another. Those of a config's models share prompts."""

    def __init__(self, tx: Session) -> None:
        self._tx = tx
        self._last_rendered: object = None

    def add(
        self, run: Run, checksum: str, items: list[Item], conditions: Sequence[Condition]
    ) -> None:
        tx, config = self._tx, run.config
        if (n_trials := len(items) * len(conditions) * config.repeats) > MAX_TRIALS:
            raise InputError(
                f"{len(items):,} items, {len(conditions)} conditions and repeats: "
                f"{config.repeats} make {n_trials:,} trials, past the limit of {MAX_TRIALS:,}. "
                "Lower sample_size or repeats."
            )
        pieces = checked_pieces(tx, run, checksum, items, conditions)
        if self._last_rendered != (checksum, items, conditions):
            # Imported here because it imports pyarrow, which a finished run does without.
            from irwh.plan.prompts import add_prompts

            add_prompts(tx, checksum, items, conditions)
            self._last_rendered = checksum, items, conditions
        tx.append_rows("conditions", [_condition_row(run, each, pieces) for each in conditions])
        parameters = {
            "run_id": run.run_id,
            "model_key": run.model_key,
            "checksum": checksum,
            "seed": config.seed,
            "sampling_seed": config.sampling_seed,
            "repeats": config.repeats,
            "ks": [each.k for each in conditions],
            "recipes": [each.recipe for each in conditions],
            "has_other": [SLOTS["other"] in each.slots for each in conditions],
        }
        tx.append("trials", sql_file("plan/trials"), parameters)


def _condition_row(run: Run, condition: Condition, pieces: Sequence[str]) -> dict[str, object]:
    names = ("k", "recipe", "parts", "layout", "instruction", "name", "wording_hash")
    own = {"run_id": run.run_id, "contents": contents_of(condition, pieces)}
    return own | {name: getattr(condition, name) for name in names}
