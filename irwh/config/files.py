"""Finding a config by name or path, and reading its JSON or YAML."""

import json
import re
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from irwh.config.backslashes import backslash_advice, lost_command
from irwh.errors import InputError, suggest
from irwh.resources import CONFIGS

MAX_BYTES = 2**20
MAX_DEPTH = 20
# Keys count as values, and a YAML alias counts each time that it is used.
MAX_VALUES = 200_000
MAX_CHARS = 10_000_000
SUFFIXES = (".json", ".yaml", ".yml")
# Names and run ids, which YAML would respell: 007 as 7, 1.10 as 1.1, off as false.
_NAME_KEY = re.compile(r"(experiment_)?name|label|model|dataset|fetch_tag|(exclude_)?items_from")


def find_config(name: str) -> Path:
    """Try the name as given, with each suffix, then under `configs/` here and in irwh."""
    given = Path(name).expanduser()
    folders = (Path(), Path("configs"), CONFIGS, CONFIGS.parent)
    for folder in folders:
        for suffix in ("", *SUFFIXES):
            # irwh's own top folder is searched only for a name like `configs/NAME.json`.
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
    parse = _parse_yaml if path.suffix.lower() in (".yaml", ".yml") else parse_json_settings
    try:
        config = parse(text)
        _checked_texts(config)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: nested more than {MAX_DEPTH} deep.") from None
    if not isinstance(config, dict):
        raise InputError(f'{path}: a config is an object of keys, such as {{"model": "mock"}}.')
    return config


def check_shape(config: Any) -> None:
    """Refuse settings that are past the limits, or whose LaTeX has lost a backslash."""
    for text in _checked_texts(config):
        if command := lost_command(text):
            raise ValueError(backslash_advice(command))


def _checked_texts(config: Any) -> list[str]:
    """Every text in the settings, which must be plain JSON and within the limits."""
    texts = _texts_within_limits(config, _members)
    try:
        json.dumps(config, ensure_ascii=False).encode()
    except (TypeError, UnicodeEncodeError):
        raise ValueError("holds a value that is not text, a number, a list or an object.") from None
    return texts


def _members(item: Any) -> Sequence[Any]:
    if isinstance(item, dict):
        return [*item, *item.values()]
    return item if isinstance(item, list | tuple) else ()


def _texts_within_limits(root: Any, members: Callable[[Any], Sequence[Any]]) -> list[str]:
    """Walk a tree breadth first, and stop as soon as it is too deep or too large."""
    level, n_values = [root], 0
    texts: list[str] = []
    for _ in range(MAX_DEPTH):
        texts += (item for item in level if isinstance(item, str))
        inner: list[Any] = []
        for item in level:
            inner += members(item)
            if n_values + len(inner) > MAX_VALUES:
                raise ValueError(f"more than {MAX_VALUES:,} values, counting each use of an alias.")
        level, n_values = inner, n_values + len(inner)
    if level:
        raise ValueError(f"nested more than {MAX_DEPTH} deep.")
    if sum(map(len, texts)) > MAX_CHARS:
        raise ValueError(f"more than {MAX_CHARS:,} characters, counting each use of an alias.")
    return texts


def _without_duplicate_keys(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if str(key) in found:
            raise ValueError(f'duplicate key "{key}". Keep one.')
        found[str(key)] = value
    return found


def parse_json_settings(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_duplicate_keys)
    except json.JSONDecodeError as error:
        advice = "JSON allows no comments or trailing commas; a .yaml file does."
        if "escape" in error.msg:
            advice = "Write each backslash twice."
        raise ValueError(
            f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}. {advice}"
        ) from None


def _parse_yaml(text: str) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        def construct_document(self, node: yaml.Node) -> Any:
            # Merge keys copy what they name, so the limits are checked before anything is built.
            _texts_within_limits(node, child_nodes)
            return super().construct_document(node)

    def child_nodes(node: yaml.Node | str) -> list[Any]:
        """A scalar is given as its text."""
        if not isinstance(node, yaml.CollectionNode):
            return []
        is_mapping = isinstance(node, yaml.MappingNode)
        children = chain.from_iterable(node.value) if is_mapping else node.value
        return [each.value if isinstance(each, yaml.ScalarNode) else each for each in children]

    def mapping(loader: Loader, node: yaml.MappingNode) -> Any:
        keys = [str(key.value) for key, _ in node.value]
        # To YAML an unquoted recipe, {i, i, q}, is a mapping whose keys have no values.
        if (
            node.flow_style
            and keys
            and all(not v.value and v.tag.endswith(":null") for _, v in node.value)
        ):
            return "{" + ", ".join(keys) + "}"
        _without_duplicate_keys([(key, None) for key in keys])
        for key, (key_node, value) in zip(keys, node.value, strict=True):
            # A level or a condition may be named on, off or null.
            if key_node.tag.endswith((":bool", ":null")):
                key_node.tag = "tag:yaml.org,2002:str"
            if _NAME_KEY.fullmatch(key) and value.tag.endswith((":int", ":float", ":bool")):
                value.tag = "tag:yaml.org,2002:str"
        return {str(key): value for key, value in loader.construct_mapping(node, deep=True).items()}

    def integer(loader: Loader, node: yaml.ScalarNode) -> int | str:
        # PyYAML would read 010 in base 8, and 1:30 in base 60.
        text: str = node.value.replace("_", "")
        return int(text) if re.fullmatch(r"[-+]?\d+", text) else node.value

    Loader.add_constructor("tag:yaml.org,2002:int", integer)
    # PyYAML leaves 1e-3 as text, and extra_body would send it so.
    exponent = re.compile(r"[-+]?\d+(\.\d*)?[eE][-+]?\d+$")
    Loader.add_implicit_resolver("tag:yaml.org,2002:float", exponent, list("-+0123456789"))
    Loader.add_constructor("tag:yaml.org,2002:map", mapping)
    # A date stays text, as in `fetch_tag: 2027-01-02`.
    Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
    try:
        return yaml.load(text, Loader)
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold an API key, so it is not shown.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        advice = (
            "Indent with plain spaces, and put text that holds a colon, a brace or a backslash "
            "in single quotes."
        )
        raise ValueError(f"not valid YAML at line {line}: {error.problem}. {advice}") from None
    except yaml.YAMLError:
        raise ValueError("not valid YAML: it holds a control character.") from None
