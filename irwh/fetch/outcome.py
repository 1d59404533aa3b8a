"""How a fetch ended."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class FetchOutcome:
    # None if there was nothing to send.
    fetch_id: str | None = None
    n_fresh: int = 0
    spent: float | None = None
    # Why the fetch ended early, with the next step.
    stop_reason: str | None = None
    is_interrupted: bool = False
    # The planned looks have decided enough that the missing responses are not needed.
    is_decided: bool = False
    # A sequential run has one fetch for each look.
    earlier_fetch_ids: tuple[str, ...] = ()

    @property
    def fetch_ids(self) -> tuple[str, ...]:
        return (*self.earlier_fetch_ids, self.fetch_id) if self.fetch_id else ()

    def followed_by(self, later: "FetchOutcome") -> "FetchOutcome":
        """The totals of both, with the later one's ending."""
        ids = (*self.fetch_ids, *later.fetch_ids)
        costs = [each.spent for each in (self, later) if each.spent is not None]
        return replace(
            later,
            fetch_id=ids[-1] if ids else None,
            earlier_fetch_ids=ids[:-1],
            n_fresh=self.n_fresh + later.n_fresh,
            spent=sum(costs) if costs else None,
        )
