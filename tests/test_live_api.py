"""Against a real server that you name. It sends 30 short requests, which a hosted one bills.

IRWH_LIVE_PROVIDER=ollama IRWH_LIVE_URL=http://localhost:11434 IRWH_LIVE_MODEL=llama3.1 \
    pytest -m live_api
"""

import os
import signal
import time

import pytest
from command import irwh, query
from fetching import started

URL, MODEL = os.environ.get("IRWH_LIVE_URL"), os.environ.get("IRWH_LIVE_MODEL")


@pytest.mark.live_api
@pytest.mark.skipif(not (URL and MODEL), reason="set IRWH_LIVE_URL and IRWH_LIVE_MODEL")
def test_an_interrupted_run_resumes_and_then_sends_nothing():
    provider = os.environ.get("IRWH_LIVE_PROVIDER", "openai-compatible")
    flags = ["run", "--dataset", "starter", "--sample-size", 10, "--k-values", "0,1,2"]
    flags += ["--provider", provider, "--model", MODEL, "--max-tokens", 32, "--parallel-workers", 1]
    flags += ["--ollama-url" if provider == "ollama" else "--api-base-url", URL]
    process = started(*flags, "--requests-per-minute", 30)
    while process.poll() is None and not query("select 1 from responses"):
        time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    said = process.communicate()
    assert process.returncode == 130, said
    irwh(*flags)
    irwh(*flags)
    counts = "select count(*) as n, count(reported_model) as n_named from responses"
    assert query(counts) == [{"n": 30, "n_named": 30}]
    assert query("select count(*) as n from fetches") == [{"n": 2}]
