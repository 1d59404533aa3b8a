"""A run's id: readable, safe as a folder name on every system, and the same on every rerun."""

import re
from collections.abc import Sequence

from irwh.config.parts import SLOTS
from irwh.config.recipes import Condition
from irwh.config.schema import RunConfig
from irwh.hashing import digest
from irwh.load.dataset import Dataset
from irwh.plan.item_sets import ItemSet

_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)\.")


def readable_id(words: Sequence[str | None], fingerprint: str) -> str:
    """The words that are given, made safe, and the start of a hash."""
    safe = [re.sub(r"[^\w.-]+", "-", word).strip(".-") for word in words if word]
    most_bytes = 180 // len(safe or [""])
    name = "_".join(word.encode()[:most_bytes].decode(errors="ignore") for word in safe if word)
    return f"{'run_' if _WINDOWS_DEVICE.match(name) else ''}{name}_{fingerprint[:10]}"


def run_id(
    config: RunConfig,
    dataset: Dataset,
    conditions: Sequence[Condition],
    model_key: str,
    item_sets: tuple[ItemSet | None, ItemSet | None],
    library: Dataset | None = None,
) -> str:
    fixed, excluded = item_sets
    defining = config.model_dump(
        include={
            *("experiment_name", "mode", "sample_size", "eval_offset", "seed"),
            *("answer_leakage", "repeats", "stop_when_decided"),
        }
    ) | {
        "shuffle_records": bool(config.shuffle_records),
        "dataset": dataset.checksum,
        "library_size": config.library_size if config.mode == "retrieved" and not library else None,
        "items": fixed and list(fixed),
        "excluded": excluded and sorted(excluded),
        "conditions": list(map(_defining, conditions)),
        "model_key": model_key,
    }
    later = {
        "library": library and library.checksum,
        "cards_per_item": config.cards_per_item > 1 and config.cards_per_item,
        "index_fields": sorted(set(config.index_fields or ())),
    }
    defining |= {key: given for key, given in later.items() if given}
    return readable_id([config.experiment_name, dataset.name, config.model], digest(defining))


def _defining(condition: Condition) -> list[object]:
    """A name and the config's own words enter the id only where they are used."""
    later = {"name": condition.name, "wording": condition.wording_hash}
    # Filler for the instruction or the separator depends on words that the layout may lack.
    later["pads"] = "".join(layout for slot, layout in condition.pads if slot != SLOTS["pad"])
    used = {key: given for key, given in later.items() if given}
    return [condition.k, condition.recipe, condition.layout, *([used] if used else [])]
