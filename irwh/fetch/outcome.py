"""How a fetch ended."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class FetchOutcome:
    # Empty if there was nothing to send. A sequential run has one fetch for each look.
    fetch_ids: tuple[str, ...] = ()
    n_fresh: int = 0
    spent: float | None = None
    # Why the fetch ended early, with the next step.
    stop_reason: str | None = None
    is_interrupted: bool = False
    # The planned looks have decided enough that the missing responses are not needed.
    is_decided: bool = False

    def followed_by(self, later: "FetchOutcome") -> "FetchOutcome":
        """The totals of both, with the later one's ending."""
        costs = [each.spent for each in (self, later) if each.spent is not None]
        return replace(
            later,
            fetch_ids=self.fetch_ids + later.fetch_ids,
            n_fresh=self.n_fresh + later.n_fresh,
            spent=sum(costs) if costs else None,
        )
