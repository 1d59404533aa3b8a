"""The part of a sequential run that one fetch is limited to."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stage:
    """The trials to fetch before the next look: these items under these conditions."""

    items: range
    ks: list[int]
