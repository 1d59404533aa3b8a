"""Backoff, outages, and when a fetch gives up. All on a simulated clock."""

import asyncio
from itertools import pairwise
from random import Random
from types import SimpleNamespace

import pytest
from simulated_server import (
    ROUND_TRIP_S,
    SimulatedServer,
    Work,
    http_error,
    requests,
    run_in_virtual_time,
    simulate,
)

from irwh.fetch.model_guard import RECHECK_S, ModelGuard
from irwh.fetch.retry import RetryPolicy
from irwh.providers.failures import Failure
from irwh.providers.replies import Reply


@pytest.mark.parametrize(
    ("first_s", "waits"),
    [
        (0.5, [0.5, 1, 2, 4, 8, 15, 15]),
        (0.1, [0.1, 0.2, 0.4, 0.8, 1.6, 3, 3]),
        (60, [60] * 7),
    ],
)
def test_the_wait_doubles_to_a_cap_with_up_to_half_as_much_again(first_s, waits):
    policy = RetryPolicy(10, first_s, Random(0))
    for n_failures, wait_s in [*enumerate(waits, 1), (10**6, waits[-1])]:
        drawn = [policy.backoff_s(n_failures) / wait_s for _ in range(200)]
        assert 1 <= min(drawn) < 1.05 < 1.45 < max(drawn) <= 1.5


def test_a_failing_request_is_retried_with_backoff_and_then_given_up():
    server = SimulatedServer(lambda call: http_error(500) if call.item == 1 else Work())
    done = simulate(server, 3, max_retries=2)
    assert (len(done.responses), done.stop_reason, len(server.calls)) == (2, None, 5)
    assert [row["is_final"] for row in done.failures] == [False, False, True]
    starts = [call.at for call in server.calls if call.item == 1]
    first, second = (later - earlier - ROUND_TRIP_S for earlier, later in pairwise(starts))
    assert 0.5 <= first <= 0.75 and 1 <= second <= 1.5


def test_retry_after_holds_every_request():
    server = SimulatedServer(lambda call: Work() if call.number else http_error(429, wait_s=40))
    assert len(simulate(server, 2, parallel_workers=1).responses) == 2
    assert server.calls[1].at == pytest.approx(40 + ROUND_TRIP_S)


@pytest.mark.parametrize(("workers", "n_attempts"), [(None, 6), (4, 1)])
def test_five_refusals_are_excused_only_while_irwh_chooses_the_concurrency(workers, n_attempts):
    server = SimulatedServer(lambda call: http_error(429) if call.item else Work(600))
    simulate(server, 2, max_retries=0, parallel_workers=workers)
    assert server.asked[1] == n_attempts


def test_one_failure_in_five_costs_nothing_extra():
    chance = Random(5)

    def script(call):
        faults = [http_error(500), http_error(429), http_error(503), Failure("cut_off", "broke")]
        return chance.choice(faults) if chance.random() < 0.2 else Work()

    server = SimulatedServer(script)
    assert len(simulate(server, 1000).responses) == server.paid.total() == 1000


@pytest.mark.parametrize("seed", range(3))
def test_a_minutes_outage_is_waited_out_with_few_requests(seed):
    def script(call):
        if call.number >= 50 and call.at < server.calls[50].at + 60:
            return Failure("cut_off", "broke") if call.number % 2 else http_error(503)
        return Work(0.5)

    server = SimulatedServer(script)
    done = simulate(server, 400, seed=seed)
    assert len(done.responses) == 400
    assert len(server.calls) < 400 + 100
    # The concurrency recovers: one at a time, the rest would take 175 s more.
    assert done.seconds < 100


def test_an_outage_that_does_not_end_stops_the_fetch_after_about_two_minutes():
    done = simulate(SimulatedServer(lambda call: http_error(503)), 300)
    assert "Too many requests in a row failed" in done.stop_reason
    assert 90 < done.seconds < 140


@pytest.mark.parametrize(
    "fault",
    [
        http_error(401, "Their words"),
        http_error(429, "Their words", code="insufficient_quota"),
        http_error(404, "Their words"),
        http_error(400, "Their words", param="temperature"),
        http_error(400, "Their words"),
        http_error(500, "Their words"),
        http_error(429, "Their words", wait_s=86400),
    ],
)
def test_a_fault_that_no_prompt_will_escape_stops_the_run(fault):
    server = SimulatedServer(lambda call: fault)
    assert "Their words" in simulate(server, 300).stop_reason
    assert len(server.calls) < 40


def test_a_model_that_is_swapped_during_a_fetch_is_noticed_at_the_next_check():
    async def model_digest():
        return "old" if asyncio.get_running_loop().time() < 12 else "new"

    async def send(request):
        await asyncio.sleep(1)
        return Reply("Final answer: 4")

    async def send_until_refused():
        provider = SimpleNamespace(
            model_digest=model_digest, send=send, settings=SimpleNamespace(model="m")
        )
        guard = ModelGuard(provider, [])
        with pytest.raises(Failure, match="model_changed"):
            for request in requests(100):
                await guard.send(request)
        return asyncio.get_running_loop().time()

    assert 12 <= run_in_virtual_time(send_until_refused()) <= 12 + RECHECK_S
