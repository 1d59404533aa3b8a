"""The ways in which services word their replies, errors and bills."""

import pytest
from command import irwh, query
from fetching import config_file, fetched, planned, stored
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_server import ScriptedServer, chat, error

from irwh.config.schema import RunConfig
from irwh.providers import provider_for
from irwh.providers.base import Workload
from irwh.providers.cut_prompts import is_prompt_cut
from irwh.providers.price_lists import PriceLists
from irwh.providers.prices import TEMPLATE_TOKENS
from irwh.providers.replies import Reply

PRICES = {"input_per_million": 2, "output_per_million": 8}


def provider(name="openai-compatible", notice=print, **keys):
    local = {"dataset": "sums", "model": "m", "api_base_url": "http://127.0.0.1:1/v1"}
    return provider_for(RunConfig(provider=name, **local | keys), Workload(notice=notice))


def from_host(words):
    return {"message": "Provider returned error", "metadata": {"raw": words, "provider_name": "H"}}


@pytest.mark.parametrize(
    ("status", "said", "kind"),
    [
        (498, "The cheap tier is full.", "rate_limit"),
        (429, "Request too large: 9000 tokens, and 6000 a minute are allowed.", "rejected"),
        (429, "Too many requests: 6000 tokens a minute are allowed.", "rate_limit"),
        (429, "This team has used all available credits.", "no_credit"),
        (403, {"message": "Beyond the context length.", "param": "max_tokens"}, "too_long"),
        (400, {"message": "`inputs` tokens + `max_new_tokens` > 99", "param": "n"}, "too_long"),
        (400, "This model's maximum prompt length is 99.", "too_long"),
        (403, "Not for your region.", "forbidden"),
        (200, "Unexpected endpoint: /chat/completions", "not_found"),
        (400, "`top_p` is deprecated for this model", "refused_parameter"),
    ],
)
def test_an_error_is_about_one_prompt_every_prompt_or_the_moment(status, said, kind):
    assert provider().read_error(status, {"error": said}).kind == kind


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        (from_host("max_tokens (now 9000) must be between 1 and 8192"), "server_error"),
        (from_host("max_tokens must be less than the context length, less the input"), "too_long"),
        (from_host("Something else is wrong"), "rejected"),
        ({"message": "max_tokens must be at least 16"}, "rejected"),
    ],
)
def test_a_cap_that_one_of_a_routers_hosts_refuses_is_tried_again(said, kind):
    assert provider("openrouter").read_error(400, {"error": said}).kind == kind


def test_what_the_model_did_is_stored_once_and_one_prompts_error_stops_no_other():
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Count up."}]}
    at_cap = chat("So far 1", "error")
    at_cap.body["choices"][0]["error"] = {"metadata": {"error_type": "max_tokens_exceeded"}}
    apart = {"total_tokens": 5060, "completion_tokens_details": {"reasoning_tokens": 5000}}
    within = {"completion_tokens": 2048, "completion_tokens_details": {"reasoning_tokens": 2040}}
    # Each reply, then its outcome, finish reason, hit_max_tokens and reasoning.
    cases = [
        (error(403, "Longer than the context window"), "failed", None, None, None),
        (chat("So far 1", "model_length"), "truncated", "model_length", True, None),
        (chat([thinking], "model_length"), "truncated", "model_length", True, "Count up."),
        (chat([thinking, {"text": "Final answer: 7"}]), "correct", "stop", False, "Count up."),
        (at_cap, "truncated", "length", True, None),
        (error(500, "token repeat limit reached"), "truncated", "repeat_limit", True, None),
        (
            chat("x = 0." + "3" * 40, None, system_fingerprint="fp_ollama"),
            *("truncated", "repeat_limit", True, None),
        ),
        (chat("", usage={"reasoning_tokens": 10}), "no_answer", "stop", False, None),
        (chat("", usage={"total_tokens": 900}), "no_answer", "stop", False, None),
        (chat("Final answer: 13", usage=apart), "correct", "stop", False, None),
        (chat("Final answer: 14", usage=within), "correct", "stop", True, None),
        (chat("Final answer: 15", "content_filter: OTHER"), "failed", None, None, None),
        (chat(None, "content_filter: OTHER"), "failed", None, None, None),
        (
            chat(usage={"prompt_tokens": 4099}, system_fingerprint="fp_ollama"),
            *("failed", None, None, None),
        ),
    ]

    def script(call):
        return next(case[0] for n, case in enumerate(cases) if f"is {n} +" in call.prompt)

    with ScriptedServer(script) as server:
        irwh("--config", config_file(server, len(cases), parallel_workers=1), code=3)
    assert list(server.asked.values()) == [1] * len(cases)
    columns = "outcome, finish_reason, hit_max_tokens, reasoning_text"
    rows = query(f"select {columns} from results order by item_index")
    assert [tuple(row.values()) for row in rows] == [case[1:] for case in cases]
    flags = "select near_max_tokens or reasoning_near_limit as flag from scores"
    assert query(f"{flags} where reasoning_tokens = 5000") == [{"flag": False}]
    kinds = [row["kind"] for row in query("select kind from failures order by failed_at")]
    assert kinds == ["too_long", "filtered", "filtered", "too_long"]


@pytest.mark.parametrize(
    ("n_tokens", "n_chars", "is_cut"),
    [
        (4096, 20_000, True),
        (2051, 5000, True),
        (2060, 18_000, True),
        (1026, 9000, True),
        (2060, 8000, False),
        (1026, 4000, False),
        (3000, 30_000, False),
        (514, 9000, False),
    ],
)
def test_a_prompt_that_ollama_cut_is_told_from_a_whole_one(n_tokens, n_chars, is_cut):
    assert is_prompt_cut(n_tokens, n_chars) == is_cut


def test_a_run_that_mostly_loops_is_not_told_to_raise_max_tokens():
    with ScriptedServer(lambda call: error(500, "token repeat limit reached")) as server:
        reason = fetched(*planned(server, 40, parallel_workers=1)).stop_reason
    assert "repeated one token" in reason
    assert "max_tokens" not in reason


def test_reasoning_that_was_turned_off_is_pointed_out_once(capsys):
    with ScriptedServer(lambda call: chat(message={"reasoning": "Well."})) as server:
        fetched(*planned(server, 3, reasoning={"enabled": False}))
    assert capsys.readouterr().err.count("reasoning is turned off") == 1


@pytest.mark.parametrize(
    ("keys", "reply", "n_notices"),
    [
        ({"reasoning": {"effort": "none"}}, Reply("4", reasoning_tokens=9), 1),
        ({"extra_body": {"think": False}}, Reply("<think>\nWell.</think>4"), 1),
        ({"reasoning": {"enabled": False}}, Reply("<think>\n\n</think>4", reasoning_tokens=0), 0),
        ({"reasoning": {"effort": "low"}}, Reply("4", "Well."), 0),
    ],
)
def test_reasoning_is_noticed_in_each_form(keys, reply, n_notices):
    notices = []
    provider(notice=notices.append, **keys).warn_of_reasoning(reply)
    assert len(notices) == n_notices


def test_a_reasoning_budget_that_cannot_be_sent_is_pointed_out(monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "unchecked")
    notices = []
    provider("openrouter", notices.append, reasoning={"max_tokens": 99}).check_ready()
    provider(notice=notices.append, reasoning={"effort": "low"}).check_ready()
    assert not notices
    provider(notice=notices.append, reasoning={"max_tokens": 99}).check_ready()
    assert 'no setting for "max_tokens"' in notices[0]


def test_cached_tokens_are_priced_and_a_reported_cost_stands():
    counts = {"prompt_tokens": 1000, "completion_tokens": 100}
    usages = [
        {"prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 300}},
        {"prompt_cache_hit_tokens": 1000},
        {"cost_in_usd_ticks": 35_000_000},
    ]
    prices = PRICES | {"cache_read_per_million": 0.5, "cache_write_per_million": 4}
    with ScriptedServer(lambda call: chat(usage=counts | usages[call.number])) as server:
        warehouse, run = planned(server, 3, prices=prices)
        fetched(warehouse, run)
    columns = "round(cost * 1e6) as cost, round(cache_saving * 1e6) as saved, cost_source"
    found = stored(warehouse, f"select {columns} from scores")
    assert sorted(tuple(row.values()) for row in found) == [
        (500 + 800, 1500, "priced"),
        (200 + 300 + 1200 + 800, 300, "priced"),
        (3500, None, "reported"),
    ]


def test_conditions_are_compared_at_uncached_prices():
    def script(call):
        cached = 40 * (call.prompt.count("Count on.") - 1)
        return chat(usage={"prompt_tokens_details": {"cached_tokens": cached}})

    prices = PRICES | {"cache_read_per_million": 0}
    with ScriptedServer(script) as server:
        irwh("--config", config_file(server, 3, k_values=[1, 2], prices=prices))
    assert query("select count(distinct cost) as n from responses") == [{"n": 2}]
    assert query("select distinct round(cost * 1e6) as cost from item_scores") == [{"cost": 180}]


def test_without_cache_prices_no_discount_is_assumed_but_the_usual_surcharge_is():
    price = provider(prices=PRICES).configured_price()
    assert price.reply_cost(Reply("", cached_tokens=10**6), 10**6, 0) == pytest.approx(2)
    assert price.reply_cost(Reply("", cache_write_tokens=10**6), 10**6, 0) == pytest.approx(2.5)


counts, rates = st.integers(0, 10**5), st.none() | st.floats(0, 2)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(counts, counts, counts, rates, st.none() | st.floats(0, 20))
def test_no_use_of_the_cache_costs_more_than_the_ceiling(chars, n_read, n_written, read, write):
    prices = PRICES | {"cache_read_per_million": read, "cache_write_per_million": write}
    price = provider(prices=prices).configured_price()
    reply = Reply("", cached_tokens=n_read, cache_write_tokens=n_written)
    cost = price.reply_cost(reply, chars + TEMPLATE_TOKENS, 100)
    assert 0 < cost <= price.ceiling(chars, 100) + 1e-12


def test_a_routing_suffix_has_the_models_listed_prices():
    pricing = {"prompt": "2e-6", "completion": "8e-6"}
    pricing |= {"input_cache_read": "2e-7", "input_cache_write": "3e-6"}
    with ScriptedServer() as server:
        server.pages["models"] = {"data": [{"id": "lab/m", "pricing": pricing}]}
        router = provider("openrouter", model="lab/m:exacto", api_base_url=server.url)
        price = router.price(PriceLists())
    reply = Reply("", cached_tokens=500_000, cache_write_tokens=500_000)
    assert price.reply_cost(reply, 10**6, 0) == pytest.approx(0.1 + 1.5)
    assert price.ceiling(10**6 - TEMPLATE_TOKENS, 0) == pytest.approx(3)
