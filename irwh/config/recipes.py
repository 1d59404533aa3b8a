"""Every prompt form, compiled to one representation: a recipe's parts, and their layout."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from irwh.config.conversations import conversation_text
from irwh.config.layouts import Layouts
from irwh.config.parts import PAD, SHOWN_CHARS, SLOTS, Parts, escaped, imitated, slots_in
from irwh.config.prompt_config import MAX_COPIES, PromptConfig, Recipe
from irwh.config.schema import RunConfig
from irwh.config.spellings import PROMPT_NAMES, renamed
from irwh.errors import suggest
from irwh.hashing import digest

# Among a recipe's parts, each of these starts a turn.
TURNS = ("system:", "user:", "assistant:")
_TURN_ORDER = re.compile("(system:)?user:(assistant:user:)*")


@dataclass(frozen=True)
class Condition:
    k: int
    name: str | None
    parts: tuple[str, ...]
    template: str
    layout: str
    is_conversation: bool
    # The prompt's wording apart from its parts. A difference here confounds a contrast.
    instruction: str
    # Each slot of filler, with the layout whose length it takes.
    pads: tuple[tuple[str, str], ...]
    # What the parts show, before `plan/contents.py` fits that to the dataset.
    contents: tuple[str, ...]
    # A hash of the config's own words for the parts. None if all are built in.
    wording_hash: str | None

    @property
    def recipe(self) -> str:
        return recipe_text(self.parts)

    @property
    def label(self) -> str:
        return condition_label(self.k, self.name)

    @property
    def slots(self) -> list[str]:
        """The slots of the item's texts that it shows, or whose length it takes."""
        pads = dict(self.pads)
        found = [slot for layout in (self.layout, *pads.values()) for slot in slots_in(layout)]
        return [slot for slot in dict.fromkeys(found) if slot not in pads]


def condition_label(k: int, name: str | None) -> str:
    return f"k={k}" if name is None else f'"{name}"'


def recipe_text(parts: Sequence[str]) -> str:
    """Such as {i,q}, or system:{i} user:{q}."""
    return " ".join(f"{turn}{{{','.join(own)}}}" for turn, own in _turns(parts))


def _turns(parts: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Each turn's marker and parts. A lone user message has no marker."""
    turns: list[tuple[str, list[str]]] = [] if parts and parts[0] in TURNS else [("", [])]
    for part in parts:
        if part in TURNS:
            turns.append((part, []))
        else:
            turns[-1][1].append(part)
    return turns


def parse_recipe(recipe: Recipe, known: Parts | None = None) -> tuple[str, ...]:
    known = known or Parts(PromptConfig())
    try:
        turns = [(turn, _words(own)) for turn, own in _given_turns(recipe)]
        n_parts = sum(len(words) for _, words in turns)
        if n_parts <= MAX_COPIES:
            return _checked_parts(turns, known)
    except ValueError as error:
        raise ValueError(f"{json.dumps(recipe)[:SHOWN_CHARS]} {error}") from None
    raise ValueError(f"a recipe may have {MAX_COPIES:,} parts, and this has {n_parts:,}.")


def _given_turns(recipe: Recipe) -> list[tuple[str, Any]]:
    objects = [recipe] if isinstance(recipe, dict) else recipe
    if not (isinstance(objects, list) and objects and all(isinstance(o, dict) for o in objects)):
        return [("user:", recipe)]
    turns = []
    for given in objects:
        own = [(f"{role}:".lower(), parts) for role, parts in given.items()]
        if unknown := [turn for turn, _ in own if turn not in TURNS]:
            raise ValueError(
                f'has the turn "{unknown[0][:-1][:SHOWN_CHARS]}". The turns are system, user and '
                'assistant. In YAML, put quotes around parts, as in "{i, q}".'
            )
        turns += sorted(own, key=lambda each: each[0] != "system:")
    if not _TURN_ORDER.fullmatch("".join(turn for turn, _ in turns)):
        raise ValueError(
            "has its turns out of order. After at most one system turn, user and assistant "
            "alternate, with user first and last."
        )
    return turns


def _words(parts: Any) -> list[str]:
    if isinstance(parts, str):
        return re.findall(r"[^\s,;+{}\[\]]+", re.sub(r":\s+", ":", parts))
    if isinstance(parts, list) and all(isinstance(part, str) for part in parts):
        return parts
    raise ValueError('should be parts in quotes, as in "{i, q}", or turns that each have such.')


def _checked_parts(turns: list[tuple[str, list[str]]], known: Parts) -> tuple[str, ...]:
    parts: list[str] = []
    for turn, words in turns:
        own = list(map(known.name, words))
        if len(turns) > 1 and not any(map(known.layout, own)):
            raise ValueError(f"has an empty {turn[:-1]} turn.")
        parts += [turn, *own] if len(turns) > 1 else own
    if not _shows_question([part for part in parts if part not in TURNS], known):
        raise ValueError("never shows the question. Add q.")
    return tuple(parts)


def _shows_question(parts: Sequence[str], known: Parts) -> bool:
    slots = {slot for part in set(parts) for slot in slots_in(known.layout(part))}
    return bool(slots & {SLOTS["q"], "{stem}"})


def compile_conditions(config: RunConfig) -> list[Condition]:
    prompt = config.prompt_config
    # Validate every template and recipe, including those that this run does not use.
    layouts = Layouts(prompt)
    for k in (*(prompt.sequence_by_k or ()), *(prompt.conditions or ())):
        _recipe_parts(prompt, layouts.parts, k)
    return [compile_condition(prompt, k) for k in sorted(config.k_values)]


def _recipe_parts(prompt: PromptConfig, known: Parts, k: int) -> tuple[str, ...]:
    """What condition `k` shows, in order."""
    if prompt.mode == "sequence":
        recipe = (prompt.sequence_by_k or {}).get(k, prompt.sequence)
        if recipe is None:
            raise ValueError(f"k_values: k={k} has no recipe in experiments or sequence_by_k.")
        try:
            return parse_recipe(recipe, known)
        except ValueError as error:
            raise ValueError(
                f"the recipe for {condition_label(k, prompt.name_of(k))}: {error}"
            ) from None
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
    where = f"prompt_config.{key}: {json.dumps(given)[:SHOWN_CHARS]}"
    if isinstance(given, list | dict):
        pairs = enumerate(given) if isinstance(given, list) else given.items()
        by_k = {str(n): count for n, count in pairs}
        if str(k) not in by_k:
            raise ValueError(f"{where} has no entry for k={k}, which is in k_values.")
        given = by_k[str(k)]
    count = str(k if given == "k" else given).removesuffix(".0")
    if not (re.fullmatch(r"[0-9]{1,9}", count) and least <= int(count) <= MAX_COPIES):
        raise ValueError(
            f"{where} gives {count[:SHOWN_CHARS]} copies for k={k}. "
            f'It should be "k" or a whole number, from {least} to {MAX_COPIES:,}.'
        )
    return int(count)


def compile_condition(prompt: PromptConfig, k: int) -> Condition:
    layouts = Layouts(prompt)
    known = layouts.parts
    parts = _recipe_parts(prompt, known, k)
    turns = [(turn or "user:", own) for turn, own in _turns(parts)]
    if not _shows_question([part for _, own in turns for part in own], known):
        raise ValueError("parts.q never shows the question. Add {q} to its text.")
    # The instruction heads the first user turn with the question, unless the recipe places it.
    asking = next(
        (
            n
            for n, (turn, own) in enumerate(turns)
            if turn == "user:" and _shows_question(own, known)
        ),
        len(turns) - 1,
    )
    head = turns[asking][1]
    if parts.count("instruction") == 1 and head[0] == "instruction" and len(head) > 1:
        del head[0]
    is_placed = any("instruction" in own for _, own in turns)
    if is_placed or f"{PAD}instruction" in parts:
        layouts.refuse_templates("the part instruction")
    messages, contents = [], []
    for n, (turn, own) in enumerate(turns):
        gets_instruction = n == asking and not is_placed
        if turn == "user:":
            layout = layouts.user_turn(own, gets_instruction, is_last=n == len(turns) - 1)
        else:
            layout = layouts.joined(own)
        messages.append((turn[:-1], layout))
        contents += [turn] * (len(turns) > 1) + ["instruction"] * gets_instruction
        contents += [shown for part in own for shown in known.contents(part)]
    messages = _with_system_prompt(messages, escaped(layouts.system_prompt))
    layout = conversation_text(messages) if len(messages) > 1 else messages[0][1]
    template = layouts.template_name(head)
    return Condition(
        k=k,
        name=prompt.name_of(k),
        parts=parts,
        template=template,
        layout=layout,
        is_conversation=len(messages) > 1,
        instruction=layouts.wording(template),
        pads=_pads(parts, known),
        contents=tuple(contents),
        wording_hash=_wording_hash(parts, layout, known),
    )


def _with_system_prompt(messages: list[tuple[str, str]], system: str) -> list[tuple[str, str]]:
    if not system:
        return messages
    role, first = messages[0]
    if role == "system":
        return [(role, f"{system}\n\n{first}"), *messages[1:]]
    return [("system", system), *messages]


def _pads(parts: Sequence[str], known: Parts) -> tuple[tuple[str, str], ...]:
    pads = {
        f"{{{part}}}": known.layout(part.removeprefix(PAD))
        for part in parts
        if part.startswith(PAD)
    }
    if "pad" in parts:
        pads[SLOTS["pad"]] = SLOTS["i"]
    return tuple(pads.items())


def _wording_hash(parts: Sequence[str], layout: str, known: Parts) -> str | None:
    """Leaves out the instruction, which runs may vary and still share their contrasts."""
    used = set(map(imitated, parts)) - {"instruction"}
    # The separator also stands between copies, where no recipe names it.
    if known.layout("sep") in layout:
        used.add("sep")
    own = {part: text for part, text in known.own.items() if part in used}
    return digest(own)[:8] if own else None
