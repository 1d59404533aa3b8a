"""Finding a config by name or path, and reading its JSON or YAML."""

import json
from pathlib import Path
from typing import Any

from irwh.errors import InputError, suggest
from irwh.resources import CONFIGS

MAX_BYTES = 2**20
MAX_DEPTH = 20
MAX_VALUES = 100_000
_SUFFIXES = (".json", ".yaml", ".yml")


def find_config(name: str) -> Path:
    """Try the name as given, with each suffix, then under `configs/` here and in irwh."""
    given = Path(name).expanduser()
    folders = (Path(), Path("configs"), CONFIGS, CONFIGS.parent)
    for folder in folders:
        for suffix in ("", *_SUFFIXES):
            # The last folder serves `configs/NAME.json`, and must not offer irwh's other files.
            is_config = folder != CONFIGS.parent or given.parent == Path("configs")
            if is_config and (path := folder / f"{given}{suffix}").is_file():
                return path
    known = [file.stem for folder in folders[1:3] for file in folder.glob("*.*")]
    raise InputError(f'No config "{name}", as a file or under configs/. {suggest(name, known)}')


def read_config(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a config may be at most 1 MB. Is this the right file?")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None
    parse = _parse_yaml if path.suffix.lower() in (".yaml", ".yml") else parse_json
    try:
        config = parse(text)
        check_shape(config)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: nested more than {MAX_DEPTH} deep.") from None
    if not isinstance(config, dict):
        raise InputError(f'{path}: a config is an object of keys, such as {{"model": "mock"}}.')
    return config


def check_shape(config: Any) -> None:
    """Refuse what is too deep, too large once YAML's aliases are followed, or not plain JSON."""
    level, seen = [config], 0
    for _ in range(MAX_DEPTH):
        inner: list[Any] = []
        for item in level:
            inner += item.values() if isinstance(item, dict) else item if type(item) is list else []
            if seen + len(inner) > MAX_VALUES:
                raise ValueError(f"more than {MAX_VALUES:,} values.")
        level, seen = inner, seen + len(inner)
    if level:
        raise ValueError(f"nested more than {MAX_DEPTH} deep.")
    try:
        json.dumps(config, ensure_ascii=False).encode()
    except (TypeError, UnicodeEncodeError):
        raise ValueError("holds a value that is not text, a number, a list or an object.") from None


def _unique(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if str(key) in found:
            raise ValueError(f'duplicate key "{key}". Keep one.')
        found[str(key)] = value
    return found


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_unique)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}. "
            "JSON allows no comments or trailing commas; a .yaml file does."
        ) from None


def _parse_yaml(text: str) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        pass

    def mapping(loader: Loader, node: yaml.MappingNode) -> Any:
        keys = [str(key.value) for key, _ in node.value]
        # To YAML an unquoted recipe, {i, i, q}, is a mapping whose keys have no values.
        if (
            node.flow_style
            and keys
            and all(not v.value and v.tag.endswith(":null") for _, v in node.value)
        ):
            return "{" + ", ".join(keys) + "}"
        _unique([(key, None) for key in keys])
        return {str(key): value for key, value in loader.construct_mapping(node, deep=True).items()}

    Loader.add_constructor("tag:yaml.org,2002:map", mapping)
    # A date is a label here, as in `fetch_tag: 2027-01-02`.
    Loader.add_constructor("tag:yaml.org,2002:timestamp", Loader.construct_scalar)
    try:
        return yaml.load(text, Loader)
    except yaml.MarkedYAMLError as error:
        # Not the error's own text: that quotes the line, which may hold a key.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(f"not valid YAML at line {line}: {error.problem}.") from None
    except yaml.YAMLError:
        raise ValueError("not valid YAML: it holds a control character.") from None
