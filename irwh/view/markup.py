"""Text from users and models as HTML: escaped, with its maths rendered and its answer marked."""

import time

from markupsafe import Markup, escape

from irwh.text import plain
from irwh.view.maths import formulas, mathml

# The processor time that one page may spend on maths. Later formulas are shown as written.
MATHS_SECONDS = 0.25

Span = tuple[int, int]


def printable(text: str) -> str:
    return plain(text.replace("\r\n", "\n"))


class Typesetter:
    """Sets the texts of one page. With `is_raw`, formulas stay as they were written."""

    def __init__(self, is_raw: bool = False, seconds: float = MATHS_SECONDS) -> None:
        self.is_raw = is_raw
        self.ran_out_of_time = False
        self._seconds_left = seconds

    def __call__(self, text: str, marked: Span | None = None) -> Markup:
        """A formula that the `marked` span touches is marked whole."""
        first, last = marked or (0, 0)
        deadline = time.thread_time() + self._seconds_left

        def prose(start: int, end: int) -> str:
            low, high = max(start, first), min(end, last)
            if low >= high:
                return _escaped(text[start:end])
            before, inside, after = map(_escaped, (text[start:low], text[low:high], text[high:end]))
            return f"{before}<mark>{inside}</mark>{after}"

        pieces, done = [], 0
        for formula in () if self.is_raw else formulas(text):
            if time.thread_time() > deadline:
                self.ran_out_of_time = True
                break
            if not (maths := mathml(formula)):
                continue
            tag = "mark" if formula.start < last and first < formula.end else "span"
            kind = "displayed" if formula.is_displayed else "inline"
            pieces += [prose(done, formula.start), f'<{tag} class="{kind}">{maths}</{tag}>']
            # A displayed formula ends its line by itself.
            done = formula.end + (formula.is_displayed and text.startswith("\n", formula.end))
        self._seconds_left = deadline - time.thread_time()
        return Markup("".join([*pieces, prose(done, len(text))]))


def _escaped(text: str) -> str:
    return str(escape(printable(text)))
