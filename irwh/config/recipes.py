"""Every prompt form, compiled to one representation: a recipe's parts, and their layout."""

import json
import re
from dataclasses import dataclass
from string import Formatter
from typing import Any

from irwh.config.prompt_config import MAX_COPIES, PromptConfig, Recipe
from irwh.config.schema import RunConfig
from irwh.config.spellings import PROMPT_NAMES, renamed
from irwh.errors import suggest

INSTRUCTION = (
    "Solve the problem below. If hints are given, use them where they help.\n"
    'End your reply with a line that starts with "Final answer:" and then states the answer.'
)
# Where each text goes in a layout, which DuckDB's `format` fills in.
SLOTS = {"q": "{0}", "i": "{1}", "pad": "{2}", "other": "{3}"}
_PARTS = {part: part for part in (*SLOTS, "sep")} | {
    "question": "q",
    "problem": "q",
    "insight": "i",
    "hint": "i",
    "separator": "sep",
}
_HINTS = "[Solving Hints]\n{}\n[/Solving Hints]"
_PROBLEM = "Problem:\n{}"
_BODIES = {
    "direct_template": _PROBLEM.format("{question}"),
    "hinted_template": _HINTS.format("{hints}") + "\n\n" + _PROBLEM.format("{question}"),
    "sequence_template": "{parts}",
    "full_block_template": "{blocks}",
}
# How much of a wrong value a message quotes.
_SHOWN_CHARS = 80
_LABELS = re.compile(r"\[/?Solving Hints\]|Problem:")


@dataclass(frozen=True)
class Condition:
    k: int
    parts: tuple[str, ...]
    template: str
    layout: str
    # The prompt's wording apart from its parts. A difference here confounds a contrast.
    instruction: str

    @property
    def recipe(self) -> str:
        return recipe_text(self.parts)


def recipe_text(parts: tuple[str, ...]) -> str:
    return "{" + ",".join(parts) + "}"


def parse_recipe(recipe: Recipe) -> tuple[str, ...]:
    words = re.findall(r"[^\s,;+{}\[\]]+", recipe) if isinstance(recipe, str) else recipe
    if len(words) > MAX_COPIES:
        raise ValueError(f"a recipe may have {MAX_COPIES:,} parts, and this has {len(words):,}.")
    shown = json.dumps(recipe)[:_SHOWN_CHARS]
    for word in words:
        if word.strip().lower() not in _PARTS:
            raise ValueError(
                f'{shown} has the unknown part "{word[:_SHOWN_CHARS]}". '
                "The parts are q, i, sep, pad and other."
            )
    parts = tuple(_PARTS[word.strip().lower()] for word in words)
    if "q" not in parts:
        raise ValueError(f"{shown} never shows the question. Add q.")
    return parts


def compile_conditions(config: RunConfig) -> list[Condition]:
    prompt = config.prompt_config
    # Validate every template and recipe, including those that this run does not use.
    for name in _BODIES:
        _template(prompt, name)
    for k in (*(prompt.sequence_by_k or ()), *(prompt.conditions or ())):
        _recipe_parts(prompt, k)
    return [compile_condition(prompt, k) for k in sorted(config.k_values)]


def _recipe_parts(prompt: PromptConfig, k: int) -> tuple[str, ...]:
    """What condition `k` shows, in order."""
    if prompt.mode == "sequence":
        recipe = (prompt.sequence_by_k or {}).get(k, prompt.sequence)
        if recipe is None:
            raise ValueError(f"k_values: k={k} has no recipe in experiments or sequence_by_k.")
        try:
            return parse_recipe(recipe)
        except ValueError as error:
            raise ValueError(f"the recipe for k={k}: {error}") from None
    if prompt.sequence or prompt.sequence_by_k:
        raise ValueError(f'prompt_config.mode: "{prompt.mode}" ignores recipes. Use "sequence".')
    n_insights, n_questions = _counts(prompt, k)
    if prompt.mode == "separate":
        return ("i",) * n_insights + ("q",) * n_questions
    # Insight copies go to the blocks round-robin, so that none is dropped.
    blocks = [
        ("i",) * len(range(n, n_insights, n_questions)) + ("q", "sep") for n in range(n_questions)
    ]
    return tuple(part for block in blocks for part in block)[:-1]


def _counts(prompt: PromptConfig, k: int) -> tuple[int, int]:
    shared = {"repeat_insight": prompt.repeat_insight, "repeat_question": prompt.repeat_question}
    names = PROMPT_NAMES | {word: f"repeat_{word}" for word in ("insight", "question")}
    names |= {"i": "repeat_insight", "q": "repeat_question"}
    own = renamed((prompt.conditions or {}).get(k, {}), names)
    if unknown := [key for key in own if key not in shared]:
        raise ValueError(
            f'unknown key "prompt_config.conditions.{k}.{unknown[0]}". {suggest(unknown[0], "qi")}'
        )
    if prompt.conditions and not own and all(count is None for count in shared.values()):
        raise ValueError(f"k_values: k={k} has no recipe in prompt_config.conditions.")
    given = {key: count for key, count in (shared | own).items() if count is not None}
    return (
        _copies("repeat_insight", given.get("repeat_insight", "k"), k, least=0),
        _copies("repeat_question", given.get("repeat_question", 1), k, least=1),
    )


def _copies(key: str, given: Any, k: int, least: int) -> int:
    where = f"prompt_config.{key}: {json.dumps(given)[:_SHOWN_CHARS]}"
    if isinstance(given, list | dict):
        pairs = enumerate(given) if isinstance(given, list) else given.items()
        by_k = {str(n): count for n, count in pairs}
        if str(k) not in by_k:
            raise ValueError(f"{where} has no entry for k={k}, which is in k_values.")
        given = by_k[str(k)]
    count = str(k if given == "k" else given).removesuffix(".0")
    if not (re.fullmatch(r"[0-9]{1,9}", count) and least <= int(count) <= MAX_COPIES):
        raise ValueError(
            f"{where} gives {count[:_SHOWN_CHARS]} copies for k={k}. "
            f'It should be "k" or a whole number, from {least} to {MAX_COPIES:,}.'
        )
    return int(count)


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _template(prompt: PromptConfig, name: str) -> list[tuple[str, str | None]]:
    """The whole prompt as pairs of plain text and the placeholder that follows it."""
    preamble = (INSTRUCTION if prompt.preamble is None else prompt.preamble).strip()
    template = getattr(prompt, name)
    if template is None:
        template = (_escaped(preamble) + "\n\n" if preamble else "") + _BODIES[name] + "\n"
    if suffix := (prompt.prompt_suffix or "").strip():
        template = f"{template.rstrip()}\n\n{_escaped(suffix)}\n"
    needed = re.findall(r"{\w+}", _BODIES[name])
    advice = f"It takes {' and '.join(needed)}; write {{{{ and }}}} for a plain brace."
    try:
        pieces = list(Formatter().parse(template))
    except ValueError as error:
        raise ValueError(f"prompt_config.{name}: {error}. {advice}") from None
    found = [
        f"{{{field}{'!' + conversion if conversion else ''}{':' + spec if spec else ''}}}"
        for _, field, spec, conversion in pieces
        if field is not None
    ]
    for placeholder in (*found, *needed):
        if (placeholder in found) != (placeholder in needed):
            fault = "no" if placeholder in needed else "the unknown placeholder"
            shown = placeholder[:_SHOWN_CHARS]
            raise ValueError(f"prompt_config.{name} has {fault} {shown}. {advice}")
    return [(text, field) for text, field, _, _ in pieces]


def compile_condition(prompt: PromptConfig, k: int) -> Condition:
    parts = _recipe_parts(prompt, k)
    name, fills = _body(prompt, parts)
    pieces = _template(prompt, name)
    layout = "".join(_escaped(text) + (fills[field] if field else "") for text, field in pieces)
    wording = _LABELS.sub("", "".join(text for text, _ in pieces))
    return Condition(k, parts, name, layout, " ".join(wording.split()))


def _body(prompt: PromptConfig, parts: tuple[str, ...]) -> tuple[str, dict[str, str]]:
    """The template that a recipe uses, and the layout that fills each of its placeholders."""
    separator = prompt.separator.strip()

    def joined(layouts: list[str], delimiter: str | None) -> str:
        default = f"\n\n{separator}\n\n" if separator else "\n\n"
        return _escaped(default if delimiter is None else delimiter).join(layouts)

    def hints(among: tuple[str, ...]) -> str:
        return joined([SLOTS[part] for part in among if part != "q"], prompt.hint_delimiter)

    problem = _PROBLEM.format(SLOTS["q"])
    if prompt.mode == "full_block":
        blocks = [tuple(block.split()) for block in " ".join(parts).split("sep")]
        layouts = [
            f"{_HINTS.format(hints(block))}\n\n{problem}" if "i" in block else problem
            for block in blocks
        ]
        return "full_block_template", {"blocks": joined(layouts, prompt.block_delimiter)}
    is_insights_then_question = parts.index("q") == len(parts) - 1 and "sep" not in parts
    if prompt.mode == "separate" or is_insights_then_question:
        question = joined([SLOTS["q"]] * parts.count("q"), prompt.problem_delimiter)
        name = "hinted_template" if hints(parts) else "direct_template"
        return name, {"hints": hints(parts), "question": question}
    texts = {part: _HINTS.format(slot) for part, slot in SLOTS.items()}
    texts |= {"q": problem, "sep": _escaped(separator)}
    return "sequence_template", {"parts": "\n\n".join(filter(None, map(texts.get, parts)))}
