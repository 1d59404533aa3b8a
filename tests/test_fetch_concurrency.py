"""How many requests are in flight."""

import heapq

import pytest
from fetching import fetched, planned, stored
from scripted_server import ScriptedServer, chat, error

from irwh.config.schema import RunConfig
from irwh.fetch import sender
from irwh.fetch.window import Ladder


def test_parallel_workers_is_reached_and_not_passed():
    with ScriptedServer(lambda call: chat(delay_s=0.2)) as server:
        fetched(*planned(server, 30, parallel_workers=6))
    assert server.peak == 6


@pytest.mark.parametrize("capacity", [3, 24])
def test_a_refusing_servers_capacity_is_found_with_few_refusals(capacity):
    with ScriptedServer(lambda call: chat(delay_s=0.1), capacity=capacity) as server:
        assert fetched(*planned(server, 15 * capacity, max_retries=0)).n_fresh == 15 * capacity
    assert server.peak == capacity
    assert server.n_refused < 60


def test_a_request_that_hangs_through_an_outage_does_not_hold_up_the_rest(monkeypatch):
    monkeypatch.setattr(sender, "LONGEST_BACKOFF_S", 0.1)

    def script(call):
        return error(503) if 0 < call.number < 8 else chat(delay_s=0 if call.number else 2.5)

    with ScriptedServer(script) as server:
        warehouse, run = planned(server, 20)
        fetched(warehouse, run)
    assert stored(warehouse, "from responses order by fetched_at")[-1]["latency_s"] >= 2.5


def test_a_queueing_server_is_not_flooded_into_timeouts():
    with ScriptedServer(lambda call: chat(delay_s=0.08), slots=1) as server:
        warehouse, run = planned(server, 30, request_timeout_s=1.5)
        assert fetched(warehouse, run).n_fresh == 30
    assert stored(warehouse, "from failures") == []


@pytest.mark.parametrize(
    ("slots", "seconds", "timeout_s"),
    [(1, 30, 1800), (1, 1, 5), (4, 10, 60), (16, 20, 1800), (256, 30, 1800), (256, 70, 120)],
)
def test_the_window_keeps_a_queue_busy_and_short(slots, seconds, timeout_s):
    """On a simulated clock, against a server that takes `slots` at once and queues the rest."""
    config = RunConfig(dataset="d", provider="mock", model="m", request_timeout_s=timeout_s)
    ladder, n = Ladder(config), 200 * slots
    now, free_at, flying, latencies = 0, [0] * slots, [], []
    while len(latencies) < n:
        while len(flying) < ladder.limit:
            done_at = max(now, heapq.heappop(free_at)) + seconds
            heapq.heappush(free_at, done_at)
            heapq.heappush(flying, (done_at, now, ladder.started(len(flying) + 1)))
        now, began, round_ = heapq.heappop(flying)
        ladder.answered(round_, now - began, 100)
        latencies.append(now - began)
    assert n * seconds / slots / now > 0.9
    assert max(latencies) <= min(timeout_s, 8 * seconds)
