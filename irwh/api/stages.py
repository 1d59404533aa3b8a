"""What to fetch in turn: a whole run, or up to each planned look the conditions still needed."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext

from irwh.fetch.stage import Stage
from irwh.plan.runs import Run
from irwh.score.grading import open_graded
from irwh.store.store import Store
from irwh.summarise.stopping import is_decided, next_stage


class Stages:
    """Yields a run's next stage once the one before is fetched. None means the whole run."""

    def __init__(
        self, store: Store, run: Run, grading: AbstractContextManager[object] | None = None
    ) -> None:
        """The lock `grading` is held while a look is graded."""
        self._store, self._run, self._grading = store, run, grading or nullcontext()
        # After the last stage: whether the looks leave the rest of the run unneeded.
        self.is_decided = False

    def __iter__(self) -> Iterator[Stage | None]:
        if self._run.purpose or not self._run.config.stop_when_decided:
            yield None
            return
        first_item = 0
        while stage := self._stage_from(first_item):
            yield stage
            first_item = stage.items.stop

    def _stage_from(self, first_item: int) -> Stage | None:
        run_id = self._run.run_id
        with self._grading, open_graded(self._store, [run_id]) as session:
            stage = next_stage(session.db, run_id, first_item)
            self.is_decided = stage is None and is_decided(session.db, run_id)
        return stage
