"""Kill the real command at random moments, and hold the warehouse against the server's books.

python benchmarks/kills.py [KILLS]

Three commands in four stream, and the rest send plain requests.
"""

import random
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from fetching import config_file, stored
from scripted_server import ScriptedServer, chat, cut_off, error, streamed
from scripted_streams import chat_events, event

from irwh.exchange.verify import verify
from irwh.store.store import Store

WORKERS = 8
# The command, but rolling and compacting all the time, so that kills land there too.
RESTLESS = """
from irwh.cli import main
from irwh.fetch import supervisor
from irwh.store import journal, upkeep
journal.ROLL_ROWS, upkeep.MERGE_COUNT = 5, 2
supervisor.CHECKPOINT_S, supervisor.TIDY_S, supervisor.TICK_S = 0, 0.2, 0.005
main()
"""


def reply_text(number):
    return f"No. {number}, and that is all."


def main(n_kills):
    chance, n = random.Random(0), 300 * n_kills
    begun = chat_events(chat(reply_text(0)).body)[:5]
    faults = [error(500), error(429), cut_off(), chat("")]
    broken = [streamed(begun), streamed(begun, is_ended=False)]
    broken.append(streamed([*begun, event({"error": {"message": "Overloaded"}})]))

    def script(call):
        is_stream = call.body.get("stream", False)
        if chance.random() < 0.1:
            return chance.choice(faults + broken * is_stream)
        if not is_stream:
            return chat(reply_text(call.number), delay_s=0.03)
        # Event by event, so that kills land inside streams.
        events = chat_events(chat(reply_text(call.number)).body)
        return replace(streamed(events, delay_s=0.003), is_paid=True)

    with tempfile.TemporaryDirectory() as scratch, ScriptedServer(script) as server:
        folder = Path(scratch)
        config = config_file(server, n, folder, parallel_workers=WORKERS, evaluator="exact")
        command = [sys.executable, "-c", RESTLESS, "--config", config]
        warehouse, kept = Store(folder / "warehouse"), set()
        n_lost = n_doubled = n_unstored = worst = 0
        for _ in range(n_kills):
            mode = "--stream" if chance.random() < 0.75 else "--no-stream"
            process = subprocess.Popen([*command, mode, "--warehouse", warehouse.root])
            # One kill in five lands in the start: loading, planning, or taking up a dead journal.
            if chance.random() < 0.8:
                server.wait_for(len(server.calls) + 1)
            time.sleep(chance.random())
            process.kill()
            process.wait()
            time.sleep(0.1)
            rows = stored(warehouse, "select prompt_hash, response_text from responses")
            before, kept = kept, {tuple(row.values()) for row in rows}
            n_lost += len(before - kept)
            n_doubled += len(rows) - len(dict(kept))
            worst = max(worst, server.paid.total() - len(kept) - n_unstored)
            n_unstored = server.paid.total() - len(kept)
        whole = {reply_text(call.number) for call in server.calls}
        n_partial = sum(text not in whole for _, text in kept)
        damage = verify(warehouse).damage
    print(
        f"{n_kills} kills, {len(kept):,} responses stored: {n_lost} lost, {n_doubled} doubled, "
        f"{n_partial} partial, {len(damage)} faults in verify. {n_unstored} paid answers were cut "
        f"off in flight, at most {worst} in a kill, with {WORKERS} workers."
    )
    return bool(n_lost or n_doubled or n_partial or damage or worst > WORKERS)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100))
