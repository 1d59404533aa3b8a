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
from irwh.fetch.run import fetch_run
from irwh.providers import endpoint, provider_for
from irwh.providers.endpoint import Endpoint

KEY = "lab-0123456789abcdef"
ELSEWHERE = "https://models.example/v1"
CERTIFICATE_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")


def authorization(provider="openai-compatible", **settings):
    config = RunConfig(dataset="d", provider=provider, model="m", **settings)
    return provider_for(config).credentials.headers.get("Authorization")


@pytest.fixture(params=["environment", ".env"])
def set_variable(request, monkeypatch):
    """Sets a variable in one of the two places, in an environment that has none of its kind."""
    for name in ("ALL_PROXY", "NO_PROXY", *CERTIFICATE_VARIABLES):
        monkeypatch.delenv(name, raising=False)

    def in_file(name, text):
        with Path(".env").open("a") as file:
            file.write(f"{name}={text}\n")

    return in_file if request.param == ".env" else monkeypatch.setenv


def test_a_key_goes_only_where_it_is_meant_to(monkeypatch):
    for name in ("OPENROUTER", "OPENAI"):
        monkeypatch.setenv(f"{name}_API_KEY", f" {name}\n")
    assert authorization("openrouter") == "Bearer OPENROUTER"
    assert authorization(api_base_url="https://openrouter.ai/api/v1") == "Bearer OPENROUTER"
    assert authorization() == "Bearer OPENAI"
    assert authorization(api_base_url="http://192.168.0.9/v1") is None
    for provider in ("openrouter", "openai-compatible"):
        with pytest.raises(InputError, match="api_key_env"):
            authorization(provider, api_base_url=ELSEWHERE)
    monkeypatch.setenv("INSIGHTS_API_KEY", KEY)
    assert authorization(api_base_url=ELSEWHERE) == f"Bearer {KEY}"
    assert authorization("ollama") is None


def test_the_environment_is_read_once_for_a_fetch(monkeypatch):
    readings = []
    monkeypatch.setattr(endpoint, "variables", lambda: readings.append(1) or {})
    with ScriptedServer() as server:
        assert fetch_run(*planned(server, 5)).n_fresh == 5
    assert len(readings) == 1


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


@pytest.mark.parametrize("name", ["HTTP_PROXY", "ALL_PROXY"])
def test_a_proxy_is_used_but_not_for_loopback(set_variable, name):
    with ScriptedServer() as proxy, ScriptedServer() as server:
        set_variable(name, proxy.url)
        fetched(*planned(server, 1, api_base_url="http://gpu.internal/v1"))
        fetched(*planned(server, 1))
    assert [call.path for call in proxy.calls] == ["http://gpu.internal/v1/chat/completions"]
    assert len(server.calls) == 1


def test_the_proxy_is_chosen_by_scheme_and_no_proxy(set_variable):
    def proxy(url):
        return Endpoint(url).proxy()

    set_variable("HTTPS_PROXY", "secure.example:3128")
    set_variable("ALL_PROXY", "socks5://other.example")
    set_variable("NO_PROXY", "10.0.0.0/8, .Lab.example,gpu.example:8000,192.168.0.9")
    for host in ("10.1.2.3", "lab.example", "a.lab.example", "gpu.example:8000", "192.168.0.9:81"):
        assert proxy(f"https://{host}/v1") is None
    for host in ("11.1.2.3", "mylab.example", "gpu.example:8001"):
        assert proxy(f"https://{host}/v1") == "http://secure.example:3128"
    with pytest.raises(InputError, match="SOCKS"):
        proxy("http://models.example/v1")
    set_variable("no_proxy", "*")
    assert proxy(ELSEWHERE) is None


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
@pytest.mark.parametrize("name", ["REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"])
def test_a_certificate_is_checked_against_the_named_bundle(set_variable, name):
    command = "openssl req -x509 -nodes -keyout key.pem -out cert.pem -subj /CN=t"
    command += " -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    words = [*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(words, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain("cert.pem", "key.pem")
    with ScriptedServer(ssl=context) as server:
        warehouse, run = planned(server, 1)
        assert "REQUESTS_CA_BUNDLE" in fetched(warehouse, run).stop_reason
        set_variable(name, "cert.pem")
        assert fetched(warehouse, run).n_fresh == 1


def test_a_bundle_that_is_missing_is_refused(set_variable):
    set_variable("REQUESTS_CA_BUNDLE", "missing.pem")
    config = RunConfig(dataset="d", provider="ollama", model="m", ollama_url="https://localhost")
    with pytest.raises(InputError, match="missing"):
        provider_for(config).check_ready()


@pytest.mark.parametrize(
    ("provider", "extra"),
    [
        ("openai-compatible", {"stream": True}),
        ("openai-compatible", {"n": 3}),
        ("openai-compatible", {"messages": []}),
        ("ollama", {"options": 4}),
        ("openrouter", {"plugins": 4}),
    ],
)
def test_extra_body_cannot_change_the_kind_of_request(provider, extra):
    with ScriptedServer() as server:
        warehouse, run = planned(server, 1, provider=provider, extra_body=extra)
    with pytest.raises(InputError, match="extra_body"):
        fetched(warehouse, run)
