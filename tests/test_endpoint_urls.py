"""An endpoint's URL: the secrets in it, the header for its key, and a name that stands for it."""

import json
import shutil
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command import files_under, irwh, killed_at_rename
from fetching import config_file, fetched, planned, stored
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted_server import ScriptedServer, chat, error

from irwh.config.identity import model_key
from irwh.config.resolve import resolve
from irwh.config.schema import RunConfig
from irwh.errors import InputError
from irwh.providers.urls import hide_queries, query_values, without_secrets
from irwh.store.files import file_sha256
from irwh.store.snapshot import HASH_DIGITS
from irwh.store.store import Store

SECRET = "Zq81mTr0vXc4"
QUERY = f"?api-version=2025-01-01&code={SECRET}"
HIDDEN_QUERY = "?api-version=2025-01-01&code=REDACTED"
LOCAL = {"dataset": "d", "provider": "openai-compatible", "model": "m"}


def files_with_secret(folder):
    def text(path, data):
        return str(pq.read_table(path).to_pylist()).encode() if path.suffix == ".parquet" else data

    files = files_under(folder).items()
    return [str(path) for path, data in files if SECRET.encode() in text(path, data)]


def test_a_key_in_the_query_is_sent_and_never_kept_and_the_run_resumes_from_its_config():
    def script(call):
        return error(400, f"{SECRET} is flagged at {call.path}") if call.number == 0 else chat()

    with ScriptedServer(script) as server:
        url = f"{server.url}/v1{QUERY}"
        config = config_file(server, 3, api_base_url=url, output_root="results")
        shown = [irwh("--config", config, code=3), irwh("fetch", code=2)]
        assert f"{HIDDEN_QUERY} is not the whole URL" in shown[1].stderr
        assert len(server.calls) == 3
        shown += [irwh("--config", config), irwh("export", "out", "--no-views")]
    assert [call.path for call in server.calls] == [f"/v1/chat/completions{QUERY}"] * 4
    assert SECRET not in str(shown)
    assert files_with_secret(".") == ["config.json"]
    irwh("verify")


@pytest.mark.parametrize(
    "keys",
    [
        {"grid": {"api_base_url": [f"http://a?c={SECRET}", f"http://b?c={SECRET}"]}},
        {"judge": {"model": "j", "api_base_url": f"http://me:{SECRET}@a/v1{QUERY}"}},
        {"ollama_url": f"http://a?{SECRET}"},
    ],
)
def test_no_setting_carries_a_urls_secret_into_a_plan(keys):
    assert SECRET not in str([config.model_dump() for config in resolve(LOCAL | keys)])


def test_a_mistyped_url_is_quoted_without_its_secret():
    with pytest.raises(InputError, match=r"a/v1\?api-version=2025-01-01&code=REDACTED"):
        resolve(LOCAL | {"api_base_url": f"htp://a/v1{QUERY}"})


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(["sig", "a.b", "x-key"]), st.text()), min_size=1))
def test_every_value_of_a_query_is_hidden(pairs):
    url = "https://h/v1?" + "&".join(f"{name}={SECRET}{quote(text)}" for name, text in pairs)
    hidden = "https://h/v1?" + "&".join(f"{name}=REDACTED" for name, _ in pairs)
    assert without_secrets(url) == without_secrets(hidden) == hidden
    assert hide_queries(f'Moved to "{url}". Why? a=b') == f'Moved to "{hidden}". Why? a=b'
    assert all(SECRET + text in query_values(url) for _, text in pairs)


@pytest.fixture(params=[1, 2])
def released(request):
    """A released format's warehouse and export, as they would be with a key in the URL."""
    shutil.copytree(Path(__file__).parent / "released" / f"format_{request.param}", "old")
    for index in map(Path, ["old/warehouse/snapshot.json", "old/export/export.json"]):
        for file in [*index.parent.glob("plans.parquet"), *index.parent.glob("tables/plans/*")]:
            plans, before = pq.read_table(file), file_sha256(file)
            configs = [each.replace('/v1"', f'/v1{QUERY}"') for each in plans["config"].to_pylist()]
            place = plans.schema.get_field_index("config")
            pq.write_table(plans.set_column(place, "config", pa.array(configs, pa.json_())), file)
            after = file_sha256(file)
            file.rename(str(file).replace(before[:HASH_DIGITS], after[:HASH_DIGITS]))
            listing = json.loads(
                index.read_text()
                .replace(before, after)
                .replace(before[:HASH_DIGITS], after[:HASH_DIGITS])
            )
            for part in listing.get("parts", []):
                part["size"] = (index.parent / part["path"]).stat().st_size
            index.write_text(json.dumps(listing))
        assert files_with_secret(index.parent)


def stored_urls(warehouse):
    text = "select config ->> 'api_base_url' as url from runs where url is not null"
    return [row["url"] for row in stored(Store(Path(warehouse)), text)]


EXPECTED_URLS = [f"http://models.test/v1{HIDDEN_QUERY}"] * 4


def test_an_upgrade_removes_the_secrets_of_old_plans(released):
    assert stored_urls("old/warehouse") == EXPECTED_URLS
    assert not files_with_secret("old/warehouse")


@pytest.mark.parametrize("released", [2], indirect=True)
def test_an_upgrade_that_is_killed_after_deleting_old_plans_loses_none(released):
    killed_at_rename(1, "status", "--warehouse", "old/warehouse", into="snapshot.json")
    assert stored_urls("old/warehouse") == EXPECTED_URLS
    assert not files_with_secret("old/warehouse")


@pytest.mark.parametrize("released", [2], indirect=True)
def test_an_old_exports_secrets_are_not_shown_imported_or_exported_again(released):
    assert stored_urls("old/export") == EXPECTED_URLS
    irwh("import", "old/export", "--warehouse", "new/warehouse")
    irwh("export", "new/export", "--no-views", "--warehouse", "old/export")
    assert stored_urls("new/warehouse") == EXPECTED_URLS
    assert not files_with_secret("new")


def test_the_key_goes_in_the_header_that_is_named(monkeypatch):
    monkeypatch.setenv("INSIGHTS_API_KEY", SECRET)
    with ScriptedServer() as server:
        fetched(*planned(server, 1, api_key_header="api-key"))
    assert server.calls[0].headers["api-key"] == SECRET
    assert "authorization" not in server.calls[0].headers


def test_what_is_in_the_model_key():
    def key(**keys):
        return model_key(RunConfig(**LOCAL | {"api_base_url": "http://a/v1?c=1"} | keys), "")

    assert key() == key(stream=False, batch=True, api_key_header="api-key")
    assert key() != key(api_base_url="http://a/v1?c=2")
    assert key(endpoint_name="lab") == key(endpoint_name="lab", api_base_url="http://b:9/v1")
    assert len({key(), key(endpoint_name="lab"), key(endpoint_name="other")}) == 3


def test_a_name_keeps_the_responses_of_its_url_also_after_the_server_moves():
    with ScriptedServer() as first, ScriptedServer() as moved:
        warehouse, unnamed = planned(first, 2)
        fetched(warehouse, unnamed)
        _, warmer = planned(first, 2, temperature=1)
        fetched(warehouse, warmer)
        assert planned(first, 2, endpoint_name="lab")[1].run_id == unnamed.run_id
        assert fetched(*planned(moved, 3, endpoint_name="lab")).n_fresh == len(moved.calls) == 1
        assert planned(moved, 2, endpoint_name="lab", temperature=1)[1].run_id == warmer.run_id
        assert planned(first, 2, endpoint_name="tuned")[1].model_key != unnamed.model_key
    irwh("verify")


def test_a_name_that_comes_after_the_move_says_how_to_keep_the_responses(capsys):
    with ScriptedServer() as first, ScriptedServer() as moved:
        warehouse, unnamed = planned(first, 2)
        fetched(warehouse, unnamed)
        assert planned(moved, 2, endpoint_name="lab")[1].model_key != unnamed.model_key
        assert f"gave at {first.url}/v1" in capsys.readouterr().err
        planned(first, 2, endpoint_name="lab")
        assert planned(moved, 2, endpoint_name="lab")[1].run_id == unnamed.run_id
