"""A trial's prompt and reply as the passages that a page shows or folds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from irwh.providers.request import Message
from irwh.resources import sql_file
from irwh.store.db import Connection, Row, rows
from irwh.view.markup import Span

# A page holds this much of a passage. A longer one is folded, and loaded when it is opened.
INLINE_CHARS = 6000


@dataclass(frozen=True)
class Passage:
    title: str
    text: str
    is_folded: bool = False
    # Where the extracted answer is in `text`.
    marked: Span | None = None

    @property
    def is_inline(self) -> bool:
        return not self.is_folded or len(self.text) <= INLINE_CHARS


def prompt_passages(messages: Sequence[Message]) -> list[Passage]:
    return [
        Passage(
            f"Prompt: {message.role}" if len(messages) > 1 else "Prompt",
            message.content,
            is_folded=len(message.content) > INLINE_CHARS,
        )
        for message in messages
    ]


def reply_passages(db: Connection, replies: Sequence[Row]) -> list[list[Passage]]:
    """For rows with `response_text`, `reasoning_text` and `predicted_answer`, which may be null."""
    texts = [reply["response_text"] or "" for reply in replies]
    graded = rows(db, sql_file("view/graded_texts"), {"texts": texts})
    return [
        [] if reply["response_text"] is None else _passages(reply, **found)
        for reply, found in zip(replies, graded, strict=True)
    ]


def _passages(reply: Row, visible: str, statement: str | None) -> list[Passage]:
    whole, visible = reply["response_text"].strip(), visible.strip()
    passages = []
    if reply["reasoning_text"]:
        passages.append(Passage("Reasoning", reply["reasoning_text"], is_folded=True))
    if visible != whole:
        is_first = whole.endswith(visible)
        title = "Reasoning in the reply" if is_first else "The reply with its reasoning"
        passages.append(Passage(title, whole.removesuffix(visible).rstrip(), is_folded=True))
    answer = answer_span(visible, reply["predicted_answer"], statement)
    if len(visible) <= INLINE_CHARS:
        return [*passages, Passage("Reply", visible, marked=answer)]
    # The end is shown, as the answer nearly always comes last. It starts at a paragraph if it can.
    cut = len(visible) - INLINE_CHARS
    cut = max(cut, visible.find("\n\n", cut, cut + INLINE_CHARS // 2) + 2)
    in_end = answer and (answer[0] - cut, answer[1] - cut)
    return [
        *passages,
        Passage("Start of the reply", visible[:cut], is_folded=True, marked=answer),
        Passage("End of the reply", visible[cut:], marked=in_end),
    ]


def answer_span(text: str, answer: str | None, statement: str | None) -> Span | None:
    """The last place where the answer stands alone, within the statement that gave it if any."""
    if not answer:
        return None
    statement = (statement or "").strip()
    start = text.rfind(statement) if statement else -1
    stated = (start, start + len(statement)) if start >= 0 else None
    pattern = re.compile(rf"(?<![A-Za-z0-9]){re.escape(answer)}(?![A-Za-z0-9])")
    for low, high in filter(None, [stated, (0, len(text))]):
        if found := list(pattern.finditer(text, low, high)):
            return found[-1].span()
    # Several boxes are joined into one answer, which is then not in the text as such.
    return stated
