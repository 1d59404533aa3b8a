"""A config that runs a bundle's study again, with no file from its author's machine."""

import json
from collections.abc import Sequence
from typing import Any

from irwh.config.schema import RunConfig
from irwh.hashing import digest
from irwh.load.source import SOURCE_KEYS
from irwh.plan.run_id import readable_id
from irwh.plan.runs import stored_run
from irwh.score.evaluators import stem_of
from irwh.store.db import Connection, Row, rows, value

CONFIG = "config.json"

Settings = dict[str, Any]
# Text by file name.
Files = dict[str, str]

# The bundle has the problems as they were loaded. The seed also draws the sample, so it stays.
_LOADING_KEYS = {"data_path", "data_sql", *SOURCE_KEYS} - {"seed"}
_LEFT_OUT = {*_LOADING_KEYS, "output_root", "exclude_items_from"}
_ALWAYS_WRITTEN = ("experiment_name", "dataset", "provider", "model")


def config_files(db: Connection, run_ids: Sequence[str]) -> Files:
    """The config and the files that it names. Runs imported from result folders have no config."""
    planned = {row["run_id"]: row for row in rows(db, "from runs where origin = 'planned'")}
    if not planned:
        return {}
    files: Files = {}
    entries = [_settings(db, planned[each], files) for each in run_ids if each in planned]
    shared = {
        key: given
        for key, given in entries[0].items()
        if key != "experiment_name" and all(entry.get(key, ...) == given for entry in entries)
    }
    config = {
        "experiment_name": next(iter(planned.values()))["study"],
        **shared,
        "experiments": [{k: v for k, v in each.items() if k not in shared} for each in entries],
    }
    return files | {CONFIG: json.dumps(config, indent=2, ensure_ascii=False) + "\n"}


def _settings(db: Connection, run: Row, files: Files) -> Settings:
    """A run's settings that are not defaults. The files that they name are added to `files`."""
    config = stored_run(db, run["run_id"]).config
    settings = config.model_dump(mode="json", exclude=_LEFT_OUT)
    settings["dataset"] = f"{run['dataset']}@{run['dataset_checksum'][:12]}"
    if run["library"]:
        settings["library"] = f"{run['library']}@{run['library_checksum'][:12]}"
    if config.items_from or config.exclude_items_from:
        query = (
            "select list(question_id order by item_index) from "
            "(select distinct item_index, question_id from trials where run_id = ?)"
        )
        ids = json.dumps(value(db, query, [run["run_id"]]), ensure_ascii=False)
        settings["items_from"] = _add(files, "items", ".json", ids)
    if text := value(db, "select query from evaluators where evaluator = ?", [run["evaluator"]]):
        settings["evaluator"] = _add(files, stem_of(run["evaluator"]), ".sql", text)
    required = {key: settings[key] for key in _ALWAYS_WRITTEN}
    return required | _changed(settings, RunConfig.model_validate(required).model_dump(mode="json"))


def _changed(settings: Settings, defaults: Settings) -> Settings:
    changed = {key: given for key, given in settings.items() if given != defaults[key]}
    if "prompt_config" in changed:
        changed["prompt_config"] = _changed(settings["prompt_config"], defaults["prompt_config"])
    return changed


def _add(files: Files, stem: str, suffix: str, text: str) -> str:
    name = readable_id([stem], digest(text)) + suffix
    files[name] = text
    return name
