"""Fetching through Batch APIs: all the runs' batches go out together, and are then waited for.

No lock is held while waiting, and the warehouse alone says what is out. So the user can leave, and
other commands can work on the same model and study meanwhile.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from irwh.fetch.accounts import holding_accounts
from irwh.fetch.batch.entries import service_api
from irwh.fetch.batch.submit import OverCap, Submitted, submit_batch
from irwh.fetch.batch.watch import BatchWatch, Ending, next_wait_s, open_batches
from irwh.fetch.control import Control
from irwh.fetch.cut_off_guard import CutOffGuard
from irwh.fetch.endpoints import endpoint_of
from irwh.fetch.locks import WaitEndedError, holding_model
from irwh.fetch.outcome import FetchOutcome
from irwh.fetch.pending import Pending
from irwh.fetch.run import FAILED_FAST
from irwh.fetch.stage import Stage
from irwh.fetch.supervisor import TICK_S
from irwh.plan.runs import Run
from irwh.providers.base import Workload
from irwh.providers.batch_api import CANCELLED, QUEUE_FULL, BatchApi
from irwh.providers.failures import GIVE_UP, STOP, Failure, printable
from irwh.resources import sql_file
from irwh.store.db import Connection
from irwh.store.store import DISK_ERRORS, Store
from irwh.text import counted, dollars, one_line

# A batch can take a day, so one command sends a request again at most this often.
MAX_RESENDS = 2

# The parts of a run to fetch in turn. Each is asked for once the last is in. None is the whole run.
Stages = Iterator[Stage | None]


@dataclass
class _Queue:
    """What a service has shown of its limit on one model's waiting tokens."""

    max_requests: int
    is_one_at_a_time: bool = False


@dataclass
class _Clock:
    """When to try something next, and how often it has failed in a row."""

    due_at: float | None = 0.0
    wait_s: float = 0.0
    n_failures: int = 0

    def put_off(self, run: Run, asked_s: float | None = None) -> None:
        self.wait_s = next_wait_s(run, self.wait_s)
        self.due_at = time.monotonic() + max(self.wait_s, asked_s or 0)

    def gives_up(self, run: Run, failure: Failure) -> bool:
        self.n_failures += 1
        self.put_off(run, failure.wait_s)
        is_lasting = failure.kind in STOP or failure.kind in GIVE_UP
        return is_lasting or self.n_failures > run.config.max_retries


@dataclass
class _Lane:
    """One run's way through its batches."""

    run: Run
    api: BatchApi
    queue: _Queue
    stages: Stages
    stage: Stage | None
    clock: _Clock = field(default_factory=_Clock)
    has_tried: bool = False
    # The fetch ids of the batches that hold its requests.
    awaited: set[str] = field(default_factory=set)
    # Why it cannot send until some batch ends, which frees money or room.
    held_up_by: str | None = None
    # Why it sends no more. It still waits for the batches that it has.
    stop_reason: str | None = None
    outcome: FetchOutcome = field(default_factory=FetchOutcome)

    @property
    def label(self) -> str:
        return one_line(self.run.config.display_name)


@dataclass
class _Watched:
    watch: BatchWatch
    lane: _Lane
    clock: _Clock = field(default_factory=_Clock)
    progress: str | None = None


class BatchFetch:
    """Call `send`, do any other work, and then call `finish`."""

    def __init__(
        self, store: Store, runs: Sequence[Run], stages: Callable[[Run], Stages], control: Control
    ) -> None:
        self._store, self._control, self._notice = store, control, store.listener.notice
        self._run_ids = [run.run_id for run in runs]
        self._watched: dict[str, _Watched] = {}
        # By fetch id: batches that have ended, and why others could not be followed.
        self._ended: list[str] = []
        self._unreachable: dict[str, str] = {}
        # The batches that went out with no other in their queue.
        self._sent_alone: set[str] = set()
        self._has_noticed_cap = False
        self._lanes: dict[str, _Lane] = {}
        queues: dict[tuple[str, str], _Queue] = {}
        for run in runs:
            api = service_api(run, self._check_stop, Workload(notice=self._notice))
            api.provider.check_settings()
            own = stages(run)
            model = endpoint_of(run), run.config.model
            queue = queues.setdefault(model, _Queue(api.max_requests))
            with suppress(StopIteration):
                self._lanes[run.run_id] = _Lane(run, api, queue, own, next(own))

    def send(self) -> None:
        """Put out every batch that can go now."""
        with self._until_stopped():
            self._advance_due()

    def finish(self) -> dict[str, FetchOutcome]:
        """Wait for the batches, store their results, and send what is then needed."""
        with self._until_stopped():
            if self._watched:
                self._notice(
                    "Waiting for the batches, which can take 24 hours. Ctrl-C leaves them running, "
                    "and the same command picks them up."
                )
            while self._sleep_until_due():
                for watched in list(self._watched.values()):
                    if _is_due(watched.clock):
                        self._check(watched)
                self._advance_due()
        outcomes = {run_id: FetchOutcome() for run_id in self._run_ids}
        for run_id, lane in self._lanes.items():
            held_up_by = None if self._control.is_stopping else lane.held_up_by
            outcomes[run_id] = replace(
                lane.outcome,
                stop_reason=lane.stop_reason or held_up_by or self._control.stop_reason,
                is_interrupted=self._control.n_signals > 0,
            )
        return outcomes

    @contextmanager
    def _until_stopped(self) -> Iterator[None]:
        with self._control.catching_signals(), suppress(WaitEndedError):
            yield

    def _is_stopping(self) -> bool:
        return self._control.is_stopping

    def _check_stop(self) -> None:
        if self._control.is_stopping:
            raise WaitEndedError

    def _sleep_until_due(self) -> bool:
        """False if nothing is left to do."""
        clocks = [each.clock for each in self._watched.values()]
        clocks += [lane.clock for lane in self._lanes.values()]
        due_at = min((each.due_at for each in clocks if each.due_at is not None), default=None)
        while due_at is not None and (left_s := due_at - time.monotonic()) > 0:
            self._check_stop()
            time.sleep(min(left_s, TICK_S))
        return due_at is not None

    # Sending

    def _advance_due(self) -> None:
        for lane in self._lanes.values():
            if _is_due(lane.clock):
                lane.clock.due_at = lane.held_up_by = None
                self._advance(lane)

    def _advance(self, lane: _Lane) -> None:
        """Send all that the run can, and go on to its next stage once nothing is out."""
        while True:
            self._check_stop()
            if self._send_next(lane):
                continue
            is_waiting = lane.awaited or lane.held_up_by or lane.clock.due_at is not None
            if is_waiting or lane.stop_reason:
                return
            try:
                lane.stage = next(lane.stages)
            except StopIteration:
                return

    def _send_next(self, lane: _Lane) -> bool:
        """Send one batch if it can, note all that the run waits for, and say if more may go."""
        run, store = lane.run, self._store
        is_first_try, lane.has_tried = not lane.has_tried, True
        with (
            holding_accounts(store, [run], self._is_stopping, is_first_try) as accounts,
            holding_model(store, run.model_key, self._is_stopping),
            store.open([run.run_id]) as session,
        ):
            pending = self._pending(session.db, lane)
            sent = None
            if pending and self._may_send(session.db, lane):
                account, most = accounts.get(run.run_id), lane.queue.max_requests
                try:
                    sent = submit_batch(session, run, lane.api, account, pending, most)
                except Failure as failure:
                    self._after_failed_send(lane, failure)
                except DISK_ERRORS as error:
                    self._stop(lane, f"Cannot write a batch: {error}. Free some space.")
            if isinstance(sent, OverCap):
                lane.held_up_by = sent.reason
            elif sent:
                self._after_send(lane, sent)
            self._watch(session.db, lane)
        if isinstance(sent, OverCap) and self._watched and not self._has_noticed_cap:
            self._has_noticed_cap = True
            self._notice(
                "max_cost has no room for more until a batch ends below its ceiling. With a higher "
                "max_cost, more would go at once."
            )
        return bool(pending and isinstance(sent, Submitted) and sent.n_requests < pending.size)

    def _pending(self, db: Connection, lane: _Lane) -> Pending | None:
        if lane.stop_reason:
            return None
        given_up = {
            "model_key": lane.run.model_key,
            "fetch_ids": self._ended,
            "max_resends": min(MAX_RESENDS, lane.run.config.max_retries),
            "lasting_kinds": [*GIVE_UP, *STOP, CANCELLED],
        }
        query = sql_file("fetch/batch_given_up")
        db.execute(f"create or replace table computed.given_up as {query}", given_up)
        pending = Pending(db, lane.run, lane.stage, left_out="computed.given_up")
        return pending if pending.size else None

    def _may_send(self, db: Connection, lane: _Lane) -> bool:
        if reason := CutOffGuard(db, lane.run).stop_reason:
            self._stop(lane, reason)
        elif lane.queue.is_one_at_a_time and self._has_batch_in(lane.queue):
            lane.held_up_by = "The service's queue for this model is full."
        return not (lane.stop_reason or lane.held_up_by)

    def _has_batch_in(self, queue: _Queue) -> bool:
        return any(each.lane.queue is queue for each in self._watched.values())

    def _after_send(self, lane: _Lane, sent: Submitted) -> None:
        lane.clock = _Clock(due_at=None)
        if lane.queue.is_one_at_a_time:
            self._sent_alone.add(sent.fetch_id)
        most = "" if sent.ceiling is None else f", costing at most {dollars(sent.ceiling)}"
        self._notice(
            f"Sent {counted(sent.n_requests, 'request')} to {lane.label} as batch "
            f"{printable(sent.batch_id)}{most}."
        )

    def _after_failed_send(self, lane: _Lane, failure: Failure) -> None:
        said = f"Cannot send a batch to {lane.label}: {_sentence(failure.message)}"
        if not lane.clock.gives_up(lane.run, failure):
            self._notice(f"{said} Waiting to try again.")
            return
        lane.clock = _Clock(due_at=None)
        if failure.kind == "rate_limit" and self._has_batch_in(lane.queue):
            # This may be the limit on waiting requests, which lasts until a batch ends.
            lane.held_up_by = said
        else:
            advice = STOP.get(failure.kind, "Check the service")
            self._stop(lane, f"{said} {advice}, then run again.")

    def _stop(self, lane: _Lane, reason: str) -> None:
        lane.stop_reason = lane.stop_reason or reason
        if not lane.run.config.continue_on_error:
            for other in self._lanes.values():
                other.stop_reason = other.stop_reason or FAILED_FAST

    # Waiting

    def _watch(self, db: Connection, lane: _Lane) -> None:
        lane.awaited = set()
        for batch in open_batches(db, lane.run):
            fetch_id = batch["fetch_id"]
            if reason := self._unreachable.get(fetch_id):
                self._stop(lane, reason)
                continue
            lane.awaited.add(fetch_id)
            if fetch_id not in self._watched:
                owner = self._lanes.get(batch["sent_for"], lane)
                watch = BatchWatch(self._store, owner.run, owner.api, batch, self._is_stopping)
                self._watched[fetch_id] = _Watched(watch, owner)

    def _check(self, watched: _Watched) -> None:
        watch, lane, clock = watched.watch, watched.lane, watched.clock
        self._check_stop()
        try:
            ending = watch.check()
        except Failure as failure:
            if not clock.gives_up(lane.run, failure):
                return
            said = f"Cannot follow {watch.name}: {_sentence(failure.message)}"
            self._unreachable[watch.fetch_id] = (
                f"{said} Its requests stay held. Run again, with the key that sent it, or give it "
                "up with irwh batch release."
            )
        else:
            if not ending:
                clock.n_failures = 0
                clock.put_off(lane.run)
                self._report(watched)
                return
            self._after_ending(watch, lane, ending)
        del self._watched[watch.fetch_id]
        for each in self._lanes.values():
            if each.held_up_by or watch.fetch_id in each.awaited:
                each.clock.due_at = each.clock.due_at or 0.0

    def _report(self, watched: _Watched) -> None:
        watch = watched.watch
        if (progress := watch.progress()) != watched.progress and watch.run.config.show_progress:
            size = counted(watch.n_requests, "request")
            self._notice(f"{watched.lane.label}: {watch.name} ({size}) {progress}.")
        watched.progress = progress

    def _after_ending(self, watch: BatchWatch, lane: _Lane, ending: Ending) -> None:
        self._ended.append(watch.fetch_id)
        kinds = ending.failure_kinds
        if not watch.batch_id:
            self._notice(f"{lane.label}: the service never created the batch with no stored id.")
            return
        if QUEUE_FULL in kinds:
            self._after_full_queue(watch, lane, kinds[QUEUE_FULL])
            return
        came = FetchOutcome((watch.fetch_id,), ending.n_responses, ending.spent)
        lane.outcome = lane.outcome.followed_by(came)
        cost = "" if ending.spent is None else f", for {dollars(ending.spent)}"
        self._notice(
            f"{lane.label}: {watch.name} answered {ending.n_responses:,} of "
            f"{counted(watch.n_requests, 'request')}{cost}."
        )
        for kind, message in kinds.items():
            if kind in STOP:
                self._stop(lane, f"{_sentence(message)} {STOP[kind]}, then run again.")
            elif kind == CANCELLED:
                self._stop(lane, f"Someone cancelled {watch.name}. Run again to send the rest.")
            elif not lane.run.config.continue_on_error:
                self._stop(lane, f"{_sentence(message)} Stopped, under --fail-fast.")

    def _after_full_queue(self, watch: BatchWatch, lane: _Lane, message: str) -> None:
        """Send one batch at a time from now on, and halve one that is refused alone."""
        lane.queue.is_one_at_a_time = True
        if watch.fetch_id in self._sent_alone:
            lane.queue.max_requests = max(1, watch.n_requests // 2)
            if watch.n_requests == 1:
                self._stop(lane, f"{_sentence(message)} Run again once other batches have ended.")
                return
        self._notice(
            f"{lane.label}: {watch.name} did not start, and cost nothing: {_sentence(message)} "
            "Sending one batch at a time, small enough to fit."
        )


def _is_due(clock: _Clock) -> bool:
    return clock.due_at is not None and clock.due_at <= time.monotonic()


def _sentence(message: str) -> str:
    return f"{printable(message).rstrip('.')}."
