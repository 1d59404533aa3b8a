"""Keys, proxies and certificates."""

import shutil
import ssl
import subprocess
from pathlib import Path

import pytest
from command import files_under, irwh
from fetching import config_file, fetched, planned, stored
from scripted_server import Answer, ScriptedServer, chat, error

from irwh.config.schema import RunConfig
from irwh.errors import InputError
from irwh.fetch.endpoint import Endpoint
from irwh.fetch.preflight import check_ready

KEY = "lab-0123456789abcdef"
ELSEWHERE = "https://models.example/v1"


def endpoint(provider="openai-compatible", **settings):
    return Endpoint(RunConfig(dataset="d", provider=provider, model="m", **settings))


def test_a_key_goes_only_where_it_is_meant_to(monkeypatch):
    for name in ("OPENROUTER", "OPENAI"):
        monkeypatch.setenv(f"{name}_API_KEY", f" {name}\n")
    assert endpoint("openrouter").authorization() == "Bearer OPENROUTER"
    assert endpoint().authorization() == "Bearer OPENAI"
    assert endpoint(api_base_url="http://192.168.0.9/v1").authorization() is None
    for provider in ("openrouter", "openai-compatible"):
        with pytest.raises(InputError, match="api_key_env"):
            endpoint(provider, api_base_url=ELSEWHERE).authorization()
    monkeypatch.setenv("INSIGHTS_API_KEY", KEY)
    assert endpoint(api_base_url=ELSEWHERE).authorization() == f"Bearer {KEY}"
    assert endpoint("ollama").authorization() is None


def test_a_redirect_is_not_followed():
    with ScriptedServer() as other:
        moved = Answer(b"", 307, {"Location": f"{other.url}/v1/chat/completions"})
        with ScriptedServer(lambda call: moved) as server:
            assert other.url in fetched(*planned(server, 1)).stop_reason
    assert not other.calls


def test_an_echoed_key_is_neither_stored_nor_shown(warehouse):
    Path(".env").write_text(f"INSIGHTS_API_KEY={KEY}\n")

    def echo(call):
        said = f"You sent {call.headers['authorization']}"
        return error(401, said) if call.number else chat(said)

    with ScriptedServer(echo) as server:
        config = config_file(server, 2, parallel_workers=1, output_root="results")
        done = irwh("--config", config, code=3)
    texts = "select response_text as text from responses union select message from failures"
    assert stored(warehouse, texts) == [{"text": "You sent Bearer [key]"}]
    assert KEY not in done.stdout + done.stderr + str(files_under("results"))


def test_credentials_in_the_url_are_sent():
    with ScriptedServer() as server:
        url = server.url.replace("//", "//ann:p%40ss@")
        fetched(*planned(server, 1, api_base_url=f"{url}/v1/chat/completions"))
    [call] = server.calls
    assert (call.path, call.headers["authorization"]) == (
        "/v1/chat/completions",
        "Basic YW5uOnBAc3M=",
    )


def test_the_environments_proxy_is_used_but_not_for_loopback(monkeypatch):
    with ScriptedServer() as proxy, ScriptedServer() as server:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("NO_PROXY", "10.0.0.0/8")
        fetched(*planned(server, 1, api_base_url="http://gpu.internal/v1"))
        fetched(*planned(server, 1))
    assert [call.path for call in proxy.calls] == ["http://gpu.internal/v1/chat/completions"]
    assert len(server.calls) == 1
    assert endpoint(api_base_url="http://10.1.2.3/v1").proxy() is None


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_certificate_is_checked_against_the_named_bundle(monkeypatch):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=t"
    words = [*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(words, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain("cert.pem", "key.pem")
    with ScriptedServer(ssl=context) as server:
        warehouse, run = planned(server, 1)
        assert "REQUESTS_CA_BUNDLE" in fetched(warehouse, run).stop_reason
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", "missing.pem")
        with pytest.raises(InputError, match="missing"):
            fetched(warehouse, run)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", "cert.pem")
        assert fetched(warehouse, run).n_fresh == 1


@pytest.mark.parametrize("extra", [{"stream": True}, {"n": 3}, {"messages": []}, {"options": 4}])
def test_extra_body_cannot_change_the_kind_of_request(extra):
    with ScriptedServer() as server:
        warehouse, run = planned(server, 1, extra_body=extra)
    with pytest.raises(InputError, match="extra_body"):
        check_ready(warehouse.connect(), [run])
