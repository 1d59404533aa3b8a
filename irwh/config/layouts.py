"""Laying out a recipe's parts as a prompt. A change here makes users pay twice."""

import re
from collections.abc import Sequence

from irwh.config.parts import (
    HINTS,
    PIECES,
    PROBLEM,
    SHOWN_CHARS,
    SLOTS,
    Parts,
    escaped,
    imitated,
    slots_in,
    split_layout,
    with_slots,
)
from irwh.config.prompt_config import PromptConfig

_BODIES = {
    "direct_template": PROBLEM.format("{question}"),
    "hinted_template": HINTS.format("{hints}") + "\n\n" + PROBLEM.format("{question}"),
    "sequence_template": "{parts}",
    "full_block_template": "{blocks}",
}
_LABELS = re.compile(r"\[/?Solving Hints\]|Problem:")


class Layouts:
    """Lays out the turns of one config's prompts."""

    def __init__(self, prompt: PromptConfig) -> None:
        self._prompt, self.parts = prompt, Parts(prompt)
        self._suffix = (prompt.prompt_suffix or "").strip()
        self.system_prompt = (prompt.system_prompt or "").strip()
        self._templates = {
            name: _checked_template(name, given)
            for name in _BODIES
            if (given := getattr(prompt, name)) is not None
        }
        if reworded := {"q", "i", "instruction"} & self.parts.own.keys():
            self.refuse_templates(f"parts.{min(reworded)}")

    def refuse_templates(self, what: str) -> None:
        for name in self._templates:
            raise ValueError(
                f"{what} cannot go with prompt_config.{name}, which words the whole prompt. "
                "Use preamble and parts in place of the template."
            )

    def user_turn(self, parts: Sequence[str], gets_instruction: bool, is_last: bool) -> str:
        name, fills = self._body(parts)
        template = self._template(name) if gets_instruction else _BODIES[name] + "\n"
        if is_last and self._suffix:
            template = f"{template.rstrip()}\n\n{escaped(self._suffix)}\n"
        return with_slots(template, fills | {"{instruction}": self.parts.layout("instruction")})

    def template_name(self, parts: Sequence[str]) -> str:
        return self._body(parts)[0]

    def wording(self, template_name: str) -> str:
        """All that a prompt says apart from its recipe, with the instruction once."""
        instruction = split_layout(self.parts.layout("instruction"))
        as_written = "".join(text + (slot or "") for text, slot in instruction)
        texts = [
            text + (as_written if slot == "{instruction}" else "")
            for text, slot in split_layout(self._template(template_name))
        ]
        system = f"[system] {self.system_prompt} [user] " if self.system_prompt else ""
        return " ".join((system + _LABELS.sub("", f"{''.join(texts)} {self._suffix}")).split())

    def joined(self, parts: Sequence[str]) -> str:
        """The parts with blank lines between them. A question in pieces is labelled as q is."""
        groups: list[list[str]] = []
        for part in parts:
            if part in PIECES and groups and groups[-1][0] in PIECES and part not in groups[-1]:
                groups[-1].append(part)
            else:
                groups.append([part])
        texts = []
        for group in groups:
            text = "\n\n".join(map(self.parts.layout, group))
            is_question = "stem" in group and "stem" not in self.parts.own
            texts.append(PROBLEM.format(text) if is_question else text)
        return "\n\n".join(filter(None, texts))

    def _template(self, name: str) -> str:
        head = "{instruction}\n\n" if self.parts.layout("instruction") else ""
        return self._templates.get(name, f"{head}{_BODIES[name]}\n")

    def _body(self, parts: Sequence[str]) -> tuple[str, dict[str, str]]:
        """The template that a turn uses, and the layout that fills each of its placeholders."""
        prompt, separator = self._prompt, self.parts.layout("sep")

        def joined(layouts: list[str], delimiter: str | None) -> str:
            default = f"\n\n{separator}\n\n" if separator else "\n\n"
            return (default if delimiter is None else escaped(delimiter)).join(layouts)

        def hints(among: Sequence[str]) -> str:
            return joined([SLOTS[part] for part in among if part != "q"], prompt.hint_delimiter)

        is_reworded = any(imitated(part) in self.parts.own for part in parts if part != "sep")
        is_insights_then_question = (
            set(parts) <= SLOTS.keys() and parts.count("q") == 1 and parts[-1] == "q"
        )
        if is_reworded or (prompt.mode == "sequence" and not is_insights_then_question):
            return "sequence_template", {"{parts}": self.joined(parts)}
        if prompt.mode == "full_block":
            problem = self.parts.layout("q")
            blocks = [block.split() for block in " ".join(parts).split("sep")]
            layouts = [
                f"{HINTS.format(hints(block))}\n\n{problem}" if "i" in block else problem
                for block in blocks
            ]
            return "full_block_template", {"{blocks}": joined(layouts, prompt.block_delimiter)}
        question = joined([SLOTS["q"]] * parts.count("q"), prompt.problem_delimiter)
        name = "hinted_template" if hints(parts) else "direct_template"
        return name, {"{hints}": hints(parts), "{question}": question}


def _checked_template(name: str, template: str) -> str:
    needed = re.findall(r"{\w+}", _BODIES[name])
    advice = f"It takes {' and '.join(needed)}; write {{{{ and }}}} for a plain brace."
    try:
        found = slots_in(template)
    except ValueError as error:
        raise ValueError(f"prompt_config.{name}: {error}. {advice}") from None
    for placeholder in (*found, *needed):
        if (placeholder in found) != (placeholder in needed):
            fault = "no" if placeholder in needed else "the unknown placeholder"
            shown = placeholder[:SHOWN_CHARS]
            raise ValueError(f"prompt_config.{name} has {fault} {shown}. {advice}")
    return template
