"""A config and its flags, resolved into the checked settings of each run."""

import glob
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

from irwh.config.files import find_config, read_config
from irwh.config.grid import Cell, cell_name, cells, varied_keys
from irwh.config.judge import configured_judge, judge_keys, one_judge
from irwh.config.prompt_config import RECIPE_KEYS, with_recipes
from irwh.config.quoting import shown
from irwh.config.schema import RunConfig
from irwh.config.spellings import modernised
from irwh.config.validation import KEYS, Settings, checked, validated
from irwh.errors import InputError

ConfigSource = str | Path | Mapping[str, Any] | None

MAX_RUNS = 500
# The file system raises an error for a longer name.
_MAX_PATH_CHARS = 250
_PATH_KEYS = ("data_path", "library", "evaluator", "outcomes", "items_from", "exclude_items_from")
# These keys choose the items. They cannot differ between the models of a config.
_ITEM_KEYS = (
    *("dataset", "data_path", "data_sql", "mode", "library_size", "sample_size", "eval_offset"),
    *("shuffle_records", "seed", "answer_leakage", "items_from", "exclude_items_from"),
    *("field_passage", "field_choices", "answer_format", "answer_list", "decimal_mark"),
    *("shuffle_choices", "keep_all_rows", "library", "cards_per_item", "index_fields"),
)


def resolve(source: ConfigSource, flags: Mapping[str, Any] | None = None) -> list[RunConfig]:
    """Validate all of a config, and give the settings of each of its runs. Flags override it."""
    path, given = read_source(source)
    try:
        top, overrides = checked(given), checked(flags or {})
        runs = list(islice(_runs(top, overrides), MAX_RUNS + 1))
        if len(runs) > MAX_RUNS:
            raise ValueError(f"more runs than the limit of {MAX_RUNS}. Split the config.")
        configs = [validated(_with_paths(run, path), is_only_run=len(runs) == 1) for run in runs]
        return _with_judge(configs, path)
    except ValueError as error:
        where = f"{path}{' with the flags' if flags else ''}: " if path else ""
        raise InputError(f"{where}{error}") from None


def read_source(source: ConfigSource) -> tuple[Path | None, Mapping[str, Any]]:
    """A config's file, if it has one, and its settings as they were written."""
    if isinstance(source, str | Path):
        path = find_config(str(source))
        return path, read_config(path)
    return None, source if isinstance(source, Mapping) else {}


def _merged(base: Settings, over: Settings) -> Settings:
    if "provider" in over and base.get("provider", over["provider"]) != over["provider"]:
        # A new provider inherits neither address nor key, so no key goes to the wrong service.
        own = ("api_base_url", "api_key_env", "api_key_header", "endpoint_name")
        base = {key: v for key, v in base.items() if key not in own}
    prompt = over.get("prompt_config")
    if isinstance(prompt, dict) and any(key in prompt for key in RECIPE_KEYS):
        base = {key: v for key, v in base.items() if key != "experiments"}
    return base | over


def _runs(top: Settings, flags: Settings) -> Iterator[Settings]:
    if isinstance(flags.get("experiments"), list):
        top["experiments"] = flags.pop("experiments")
    entries = top.pop("experiments") if isinstance(top.get("experiments"), list) else None
    if entries == []:
        raise ValueError("experiments: [] holds no run.")
    listed_runs: list[Any] = entries or [{}]
    for number, entry in enumerate(listed_runs, start=1):
        if not isinstance(entry, dict):
            raise ValueError(
                f"experiments: entry {number}, {shown(entry)}, should be an object of settings. "
                'To list recipes, write {"0": "{q}", "1": "{i, q}"}.'
            )
        unnamed = {"experiment_name": f"experiment_{number}"} if entries else {}
        yield from _runs_of_entry(top, unnamed | modernised(entry), dict(flags))


def _runs_of_entry(top: Settings, entry: Settings, flags: Settings) -> Iterator[Settings]:
    """A run for each cell of the entry's grid and each of its models."""
    experiment = _merged(top, entry)
    models = _models(flags.pop("models", experiment.pop("models", None)), flags.get("model"))
    for cell in cells(flags.pop("grid", experiment.pop("grid", None)), flags, KEYS):
        _check_cell(cell, experiment, entry, models)
        in_cell = reduce(_merged, (level.settings for level in cell), experiment)
        for model in models:
            settings = _merged(_merged(in_cell, model), flags | _model_name(model))
            settings.pop("models", None)
            if cell:
                given = settings.get("factors")
                levels = {level.factor: level.name for level in cell}
                settings["factors"] = (given if isinstance(given, dict) else {}) | levels
                settings["experiment_name"] = cell_name(settings.get("experiment_name"), cell)
            yield with_recipes(settings)


def _check_cell(cell: Cell, experiment: Settings, entry: Settings, models: list[Settings]) -> None:
    """Refuse a level that would not have its way, since its runs would be reported under it."""
    varied = varied_keys(cell)
    for key in varied:
        if key in entry or any(key in model for model in models):
            where = "experiments" if key in entry else "models"
            raise ValueError(f'grid: an entry of {where} sets "{key}" too. Keep it in one place.')
    if "dataset" in varied and "data_path" not in varied and experiment.get("data_path"):
        raise ValueError(
            "grid: every dataset would be read from the one data_path. To cross files, list them "
            "under grid.data_path."
        )


def _model_name(model: Settings) -> Settings:
    """An entry's own model outranks the flag --model, which may have picked it by its label."""
    return {"model": model["model"]} if "model" in model else {}


def _models(listed: Any, chosen: str | None) -> list[Settings]:
    """The entries of `models`. The flag --model picks one, or replaces them if it names none."""
    if listed is None:
        return [{}]
    if not isinstance(listed, list) or not listed:
        raise ValueError(f"models: {shown(listed)} should be a list of names or objects.")
    if len(listed) > MAX_RUNS:
        raise ValueError(f"models: more than the limit of {MAX_RUNS} runs. Split the config.")
    models = [
        modernised(entry) if isinstance(entry, dict) else {"model": entry} for entry in listed
    ]
    labels = [model.get("label", model.get("model")) for model in models]
    for model, label in zip(models, labels, strict=True):
        if shared := [key for key in _ITEM_KEYS if key in model]:
            raise ValueError(f'models: "{shared[0]}" belongs at the top, as models share items.')
        if labels.count(label) > 1:
            raise ValueError(f'models: {shown(label)} is there twice. Give each its own "label".')
    if chosen is None:
        return models
    return [model for model in models if chosen in (model.get("label"), model.get("model"))] or [{}]


def _with_judge(configs: list[RunConfig], path: Path | None) -> list[RunConfig]:
    """Check the judge, and put its keys in place of a name, so that a stored run needs no file."""
    try:
        folder = path.parent if path else Path()
        configs = [
            each
            if each.judge is None
            else each.model_copy(update={"judge": judge_keys(each.judge, folder)})
            for each in configs
        ]
        if judges := [configured_judge(dict(each)) for each in configs if each.judge is not None]:
            one_judge(judges)
    except (ValueError, InputError) as error:
        raise ValueError(f"judge: {error}") from None
    return configs


def _with_paths(settings: Settings, config: Path | None) -> Settings:
    """A relative path starts from the working folder, or else from the config's folder."""

    def found(key: str, given: Any) -> Any:
        if isinstance(given, list):
            return [found(key, each) for each in given]
        if not (config and isinstance(given, str) and len(given) < _MAX_PATH_CHARS):
            return given
        beside = config.parent / given
        return str(beside) if _exists(key, beside) and not _exists(key, Path(given)) else given

    return settings | {key: found(key, settings[key]) for key in _PATH_KEYS if key in settings}


def _exists(key: str, path: Path) -> bool:
    """Only data may be a folder or a glob."""
    if key != "data_path":
        return path.is_file()
    return path.exists() or any(glob.iglob(str(path), recursive=True))  # noqa: PTH207


def checked_keys(keys: Mapping[str, Any]) -> Settings:
    """Some keys of a run, such as those that say how to read a file, checked as in a config."""
    try:
        config = validated({"dataset": "any", "provider": "mock", **keys}, is_only_run=True)
    except ValueError as error:
        raise InputError(str(error)) from None
    return {key: getattr(config, key) for key in keys}
