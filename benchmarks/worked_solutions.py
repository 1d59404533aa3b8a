"""Seeded, model-written text that looks like a reasoning model's, and compresses as little."""

import random
import re
from itertools import accumulate
from pathlib import Path

_STARTER = (Path(__file__).resolve().parent.parent / "data/starter.jsonl").read_text("utf-8")
_WORDS = re.findall(r" ([a-z]+)(?=[ .,])", _STARTER)
_OPENINGS = ("So", "Wait,", "Then", "Hmm,", "Therefore", "But", "Let me check:", "Alternatively,")


def formula(draw):
    a, b, c = draw.randrange(2, 999), draw.randrange(2, 99), draw.randrange(2, 9999)
    x, y = draw.sample("abckmnptxyz", 2)
    return draw.choice(
        (
            f"${x} = \\frac{{{a}}}{{{b}}}$",
            f"${a}{x}^2 - {b}{y} + {c} = 0$",
            f"\\(\\sqrt{{{c}}} ≈ {c**0.5:.3f}\\)",
            f"{a} × {b} = {a * b}",
            f"${x}_{{{y}+1}} < {a}\\pi$",
            f"\n\\[\n\\sum_{{{x}=1}}^{{{b}}} {x}^2 = {b * (b + 1) * (2 * b + 1) // 6}\n\\]\n",
        )
    )


def paragraph(draw):
    sentences = (
        f"{draw.choice(_OPENINGS)} {' '.join(draw.choices(_WORDS, k=draw.randrange(3, 12)))} "
        f"{formula(draw)} {' '.join(draw.choices(_WORDS, k=draw.randrange(1, 6)))}."
        for _ in range(draw.randrange(2, 7))
    )
    return " ".join(sentences) + "\n\n"


def answer(draw):
    """Nearly every answer is new, and half of them are more than SQL can compare."""
    a, b = draw.randrange(2, 10**5), draw.randrange(2, 999)
    return draw.choice(
        (f"{a}", f"\\frac{{{a}}}{{{b}}}", "42", f"{a}\\sqrt{{{b}}}", f"{a}.{b}", f"x = {a}")
    )


class Passages:
    """Long stretches of paragraphs, cut from one large text so that each costs almost nothing."""

    def __init__(self, encode=lambda text: text, n_paragraphs=60_000):
        draw = random.Random(0)
        paragraphs = [encode(paragraph(draw)) for _ in range(n_paragraphs)]
        self._text = paragraphs[0][:0].join(paragraphs)
        self._starts = [0, *accumulate(map(len, paragraphs))]
        self._mean_size = len(self._text) / n_paragraphs

    def take(self, draw, size):
        count = max(1, round(size / self._mean_size))
        first = draw.randrange(len(self._starts) - count)
        return self._text[self._starts[first] : self._starts[first + count]]
