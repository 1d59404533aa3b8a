"""Creating one batch at a service, in an order that no kill can make pay twice."""

from dataclasses import dataclass
from itertools import islice

from irwh.fetch.accounts import Account
from irwh.fetch.batch.entries import EntryWriter, entries, record_batch, record_releases, reserve
from irwh.fetch.ledger import fetch_row
from irwh.fetch.pending import Pending
from irwh.plan.runs import Run
from irwh.providers.batch_api import BATCH_PRICE_SHARE, BatchApi
from irwh.providers.failures import Failure
from irwh.store.db import now
from irwh.store.session import Session

# With these statuses, as with any of 500 and up, the service may have done the work all the same.
_UNSURE_STATUSES = (408, 409, 499)


@dataclass(frozen=True)
class Submitted:
    fetch_id: str
    batch_id: str
    n_requests: int
    ceiling: float | None


@dataclass(frozen=True)
class OverCap:
    """Not even one more request fits under `max_cost`."""

    reason: str


def submit_batch(
    session: Session,
    run: Run,
    api: BatchApi,
    account: Account | None,
    pending: Pending,
    max_requests: int,
) -> Submitted | OverCap:
    """Send the first pending requests as one batch. The caller holds the model's lock.

    The batch is recorded before it is created, so its requests are held whatever happens next. A
    `Failure` leaves them held too, unless it proves that nothing was created.
    """
    sizes = pending.prompt_sizes()[:max_requests]
    ceilings, refusal = reserve(session.db, run, api.provider, account, sizes)
    if not ceilings:
        return OverCap(str(refusal))
    fetch, file = fetch_row(run, "batch"), session.space.new_file(".json")
    fetch_id = fetch["fetch_id"]
    writer = EntryWriter(type(api), entries(api, islice(pending, len(ceilings)), fetch_id))
    del ceilings[writer.write(file, max_requests, api.max_bytes) :]
    del writer
    clue = api.prepare(file, fetch_id)
    details = {"n_requests": len(ceilings), "clue": clue, "price_share": BATCH_PRICE_SHARE}
    _draft_step(session, fetch_id, "submitting", **details)
    record_batch(session, fetch, ceilings)
    try:
        batch_id = api.create(file, fetch_id, clue)
    except Failure as failure:
        if _is_refusal(failure):
            record_releases(session, [fetch_id])
        raise
    record_created(session, fetch_id, batch_id)
    ceiling = None if ceilings[0] is None else sum(filter(None, ceilings))
    return Submitted(fetch_id, batch_id, len(ceilings), ceiling)


def record_created(session: Session, fetch_id: str, batch_id: str) -> None:
    _draft_step(session, fetch_id, "created", batch_id=batch_id)
    session.commit()


def _draft_step(session: Session, fetch_id: str, step: str, **facts: object) -> None:
    row = {"fetch_id": fetch_id, "step": step, "recorded_at": now(), **facts}
    session.append_rows("remote_batches", [row])


def _is_refusal(failure: Failure) -> bool:
    if failure.status is None:
        return failure.kind in ("connection", "certificate")
    return 300 <= failure.status < 500 and failure.status not in _UNSURE_STATUSES
