"""How many requests are in flight, and when they start. All on a simulated clock."""

import asyncio
import heapq
from itertools import pairwise
from random import Random
from statistics import mean

import pytest
from scripted_server import token_bucket
from simulated_server import MemoryLedger, SimulatedServer, Work, http_error, simulate

from irwh.fetch.concurrency import FIRST_LIMIT, MAX_IN_FLIGHT, LatencyLimit


def steady(seconds, **shape):
    return SimulatedServer(lambda call: Work(seconds), **shape)


def uneven(capacity):
    """Replies of 0.5 s on average, whose time goes with their length."""
    chance = Random(0)

    def script(call):
        seconds = chance.lognormvariate(-1.01, 0.8)
        return Work(seconds, round(seconds * 1000))

    return SimulatedServer(script, capacity)


def flaky(capacity, seed):
    chance = Random(seed)

    def script(call):
        return http_error(chance.choice([429, 500, 503])) if chance.random() < 0.2 else Work(0.5)

    return SimulatedServer(script, capacity)


def metered(per_second):
    allows = token_bucket(per_second, 0)
    return SimulatedServer(lambda call: Work(0.5) if allows(call.at) else http_error(429))


# The servers of the table in docs/providers.md: the requests, the most that can be answered in
# a second, the least share of that to use, and the most requests to have refused or failed.
DOCUMENTED = {
    "refuses above 32": (lambda: steady(0.5, capacity=32), 1000, 64, 0.92, 25),
    "refuses above 1": (lambda: steady(0.1, capacity=1), 100, 10, 0.97, 25),
    "refuses above 5": (lambda: steady(0.2, capacity=5), 300, 25, 0.96, 30),
    "refuses above 100": (lambda: steady(0.5, capacity=100), 4000, 200, 0.92, 45),
    "uneven": (lambda: uneven(32), 2000, 64, 0.88, 45),
    "40 a second": (lambda: metered(40), 1000, 40, 0.97, 70),
    "queues above 8": (lambda: steady(0.5, slots=8), 400, 16, 0.97, 0),
}


@pytest.mark.parametrize("name", DOCUMENTED)
def test_a_server_is_kept_as_busy_as_the_docs_say(name):
    make_server, n, per_second, least_share, most_failures = DOCUMENTED[name]
    done = simulate(make_server(), n)
    assert len(done.responses) == n
    assert n / per_second / done.seconds >= least_share
    assert len(done.failures) <= most_failures


def test_a_server_that_fails_one_request_in_five_is_kept_busy():
    """The share of its capacity varies with where the failures fall, so it is averaged."""
    runs = [simulate(flaky(32, seed), 2000, seed=seed) for seed in range(8)]
    assert all(len(done.responses) == 2000 and len(done.failures) < 620 for done in runs)
    assert mean(2000 / 64 / done.seconds for done in runs) > 0.72


def test_parallel_workers_is_reached_and_not_passed():
    server = steady(0.2)
    simulate(server, 30, parallel_workers=6)
    assert server.peak == 6


@pytest.mark.parametrize(
    ("options", "n_first"),
    [
        ({}, 4),
        ({"parallel_workers": 64}, 16),
        ({"parallel_workers": 64, "server_queues": True}, 4),
        ({"parallel_workers": 64, "request_timeout_s": 10}, 4),
        ({"parallel_workers": 64, "starts_alone": True}, 1),
    ],
)
def test_sending_starts_with_few_requests(options, n_first):
    server = steady(1)
    simulate(server, 100, **options)
    assert sum(call.at < 1 for call in server.calls) == n_first


@pytest.mark.parametrize("capacity", [3, 24])
def test_a_refusing_servers_capacity_is_found_with_few_refusals(capacity):
    server = steady(0.1, capacity=capacity)
    assert len(simulate(server, 15 * capacity, max_retries=0).responses) == 15 * capacity
    assert server.peak == capacity
    assert server.n_refused < 60


def test_a_request_that_hangs_through_an_outage_does_not_hold_up_the_rest():
    def script(call):
        return http_error(503) if 0 < call.number < 8 else Work(0.1 if call.number else 375)

    done = simulate(SimulatedServer(script), 20)
    assert len(done.responses) == 20
    assert done.responses[-1]["latency_s"] == pytest.approx(375)


@pytest.mark.parametrize(("seconds", "timeout_s"), [(0.08, 1.5), (0.3, 2)])
def test_a_queueing_server_is_not_flooded_into_timeouts(seconds, timeout_s):
    done = simulate(steady(seconds, slots=1), 60, request_timeout_s=timeout_s)
    assert (len(done.responses), done.failures) == (60, [])
    assert done.seconds == pytest.approx(60 * seconds, rel=0.01)


def test_the_timeouts_of_one_round_halve_the_limit_once():
    limit = LatencyLimit(256, 16, timeout_s=60)
    for round_number in [limit.started(in_flight) for in_flight in range(1, 17)]:
        limit.timed_out(round_number)
    assert limit.limit == 8


@pytest.mark.parametrize(
    ("slots", "seconds", "timeout_s"),
    [(1, 30, 1800), (1, 1, 5), (4, 10, 60), (16, 20, 1800), (256, 30, 1800), (256, 70, 120)],
)
def test_the_latency_limit_keeps_a_queue_busy_and_short(slots, seconds, timeout_s):
    """Against a server that takes `slots` at once and queues the rest."""
    limit, n = LatencyLimit(MAX_IN_FLIGHT, FIRST_LIMIT, timeout_s), 200 * slots
    now, free_at, flying, latencies = 0, [0] * slots, [], []
    while len(latencies) < n:
        while len(flying) < limit.limit:
            done_at = max(now, heapq.heappop(free_at)) + seconds
            heapq.heappush(free_at, done_at)
            heapq.heappush(flying, (done_at, now, limit.started(len(flying) + 1)))
        now, began, round_number = heapq.heappop(flying)
        limit.answered(round_number, now - began, 100)
        latencies.append(now - began)
    assert n * seconds / slots / now > 0.9
    assert max(latencies) <= min(timeout_s, 8 * seconds)


def test_the_rate_limit_spaces_retries_too_and_its_wait_is_logged():
    server = SimulatedServer(lambda call: Work(0.01) if call.attempt else http_error(500))
    done = simulate(server, 4, requests_per_minute=600, retry_backoff_s=0.002)
    gaps = [later.at - earlier.at for earlier, later in pairwise(server.calls)]
    assert gaps == pytest.approx([0.1] * 7)
    assert [(row["attempts"], row["rate_limit_sleep_s"] > 0) for row in done.responses] == [
        (2, True)
    ] * 4
    assert sum(row["rate_limit_sleep_s"] for row in done.responses) == pytest.approx(0.7, rel=0.05)


def test_a_ledger_that_says_not_now_is_asked_again_within_20_ms():
    class Held(MemoryLedger):
        def has_room(self, in_flight):
            return not 0.15 < asyncio.get_running_loop().time() < 5.01

    server = steady(0.1)
    done = simulate(server, 5, Held(), parallel_workers=1)
    assert (len(done.responses), done.stop_reason) == (5, None)
    assert 5.01 <= server.calls[2].at <= 5.03


def test_a_ledger_with_a_disk_error_stops_the_sending_and_gets_those_in_flight():
    class Full(MemoryLedger):
        def has_room(self, in_flight):
            if in_flight == 3:
                self.disk_error = "The disk is full."
            return not self.disk_error

    server = steady(0.1)
    done = simulate(server, 50, Full())
    assert (len(server.calls), len(done.responses), done.stop_reason) == (3, 3, "The disk is full.")
