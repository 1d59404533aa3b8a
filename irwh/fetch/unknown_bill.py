"""Which failed attempts the provider may bill, though it reported no cost."""

from irwh.providers.failures import SLOW_FAILURE_S, UNKNOWN_BILL, Failure

# A gateway gave up waiting, and the model behind it may have gone on.
GATEWAY_TIMEOUTS = (504, 524)
# However long these take, the request never reached the model.
_NEVER_RAN = ("connection", "rate_limit")


def is_bill_unknown(failure: Failure, latency_s: float) -> bool:
    """Such an attempt keeps its ceiling under `max_cost`, and is retried only a few times."""
    if failure.kind in UNKNOWN_BILL or failure.may_be_billed:
        return True
    is_slow = latency_s >= SLOW_FAILURE_S and failure.kind not in _NEVER_RAN
    return failure.billed is None and (is_slow or failure.status in GATEWAY_TIMEOUTS)
