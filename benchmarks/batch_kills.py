"""Kill the real command at random while it drives batches, and check the server's books.

python benchmarks/batch_kills.py [KILLS FOR EACH SERVICE]
"""

import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from batch_server import EXPIRED, BatchServer, Error, HangUpError
from fetching import config_file, stored
from kills import RESTLESS

from irwh.exchange.verify import verify
from irwh.store.store import Store

BATCH_SIZE = 20
# Small batches, and a short wait for one that was never created.
SMALL_BATCHES = f"""
from irwh.fetch.batch import search as batch_search
from irwh.providers import anthropic_batches, openai_batches
batch_search.SETTLE_S = 0.5
openai_batches.OpenAIBatches.max_requests = {BATCH_SIZE}
anthropic_batches.AnthropicBatches.max_requests = {BATCH_SIZE}
"""
# Each request could cost $1 and costs $0.50. The cap always leaves room for some batches.
PRICED = {"prices": {"input_per_million": 0, "output_per_million": 100_000}, "max_tokens": 20}


class Killer:
    """Kills the command during one of its next calls to the server, or some time after it."""

    def __init__(self, server, chance):
        self._chance = chance
        self._process, self._n_calls_left = None, 0
        self.places = Counter()
        server.before = lambda step: self._at(f"before {step}")
        server.after = lambda step: self._at(f"after {step}")

    def run(self, command, kills=True):
        self._n_calls_left = self._chance.randint(3, 14) if kills else -1
        self._process = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        return self._process.wait()

    def _at(self, place):
        self._n_calls_left -= 1
        if self._n_calls_left != 0:
            return self._fault(place)
        if self._chance.random() < 0.5:
            self.places["between calls"] += 1
            threading.Timer(self._chance.random(), self._process.kill).start()
            return None
        self.places[place] += 1
        self._process.kill()
        if place == "before create":
            # The service goes on to create the batch, after its sender has died.
            time.sleep(0.2)
        return None

    def _fault(self, place):
        if self._chance.random() > 0.03:
            return None
        if place.startswith("after") and self._chance.random() < 0.5:
            raise HangUpError
        return Error(500)


def check(provider, n_kills):
    chance, n_failed = random.Random(provider), Counter()

    def script(prompt, attempt):
        if attempt < 2 and chance.random() < 0.05:
            n_failed[prompt] += 1
            return chance.choice([EXPIRED, Error(500)])
        return f"No. {server.asked.total()}"

    with tempfile.TemporaryDirectory() as scratch, BatchServer(script) as server:
        folder, killer = Path(scratch), Killer(server, chance)
        warehouse, kept, n_lost, n = Store(folder / "warehouse"), set(), 0, 0

        def command():
            settings = {"provider": provider, "evaluator": "exact", "max_cost": n, **PRICED}
            config = config_file(server, n, folder, batch=True, **settings)
            words = ["--config", config, "--warehouse", warehouse.root]
            return [sys.executable, "-c", SMALL_BATCHES + RESTLESS, *words]

        n_killed = 0
        while n_killed < n_kills:
            # The study grows whenever it is nearly done, so that kills land in every phase.
            n += 2 * BATCH_SIZE * (len(kept) > n - BATCH_SIZE)
            n_killed += killer.run(command()) < 0
            rows = stored(warehouse, "select prompt_hash, response_text from responses")
            before, kept = kept, {tuple(row.values()) for row in rows}
            n_lost += len(before - kept)
        exit_code = killer.run(command(), kills=False)
        # A batch that the command forgot would run and be billed all the same.
        for batch in server.batches.values():
            server.end(batch)
        rows = stored(warehouse, "select response_text from responses")
        n_lost += max(0, len(+server.paid) - len(rows))
        n_doubled = server.paid.total() - len(+server.paid)
        known = {row["batch_id"] for row in stored(warehouse, "from remote_batches")}
        n_doubled_batches = len(server.batches.keys() - known)
        n_sent_early = (server.asked - n_failed).total() - n
        damage = verify(warehouse).damage
    print(
        f"{provider}: {n_kills} kills, {len(server.batches)} batches, {len(rows):,} of {n:,} "
        f"responses stored: {n_lost} lost, {n_doubled} paid for twice, {n_doubled_batches} doubled "
        f"batches, {n_sent_early} requests sent again without failing, {len(damage)} faults in "
        f"verify.\n  Kills: {dict(killer.places.most_common())}"
    )
    return bool(exit_code or n_lost or n_doubled or n_doubled_batches or n_sent_early or damage)


if __name__ == "__main__":
    os.environ["ANTHROPIC_API_KEY"] = os.environ["INSIGHTS_API_KEY"] = "unused"
    kills = int(sys.argv[1]) if sys.argv[1:] else 100
    faults = [check(each, kills) for each in ("openai-compatible", "anthropic")]
    sys.exit(any(faults))
