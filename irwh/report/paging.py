"""Dividing the parts of a figure or a table among rows and pages."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import TypeVar

Part = TypeVar("Part")


def packed(parts: Sequence[Part], size: Callable[[Part], float], room: float) -> list[list[Part]]:
    """The parts in order, as many together as fit. One that is too large stands alone."""
    groups: list[list[Part]] = []
    free = 0.0
    for part in parts:
        if not groups or size(part) > free:
            groups.append([])
            free = room
        groups[-1].append(part)
        free -= size(part)
    return groups


def evenly(parts: Sequence[Part], most: int) -> list[Sequence[Part]]:
    """The parts in the fewest groups of at most this many, and those as small as they can be."""
    size = ceil(len(parts) / ceil(len(parts) / max(most, 1)))
    return [parts[start : start + size] for start in range(0, len(parts), size)]
