"""A worker: a JSON pair on each line of stdin, and its verdict on stdout."""

import faulthandler
import json
import os
import signal
import sys
from contextlib import suppress

from irwh.score.check.verdict import Verdict, check

MEMORY_BYTES = 2**30


def limit_time(seconds: float) -> None:
    """End this process after that long, even inside one huge multiplication."""
    if sys.platform == "win32":
        faulthandler.dump_traceback_later(seconds, exit=True, file=os.open(os.devnull, os.O_WRONLY))
    else:
        # CPU time, so that a busy machine does not turn a right answer into a timeout.
        signal.setitimer(signal.ITIMER_PROF, seconds)


def serve(seconds: float) -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # macOS refuses this limit
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.set_int_max_str_digits(0)
    for line in sys.stdin.buffer:
        limit_time(seconds)
        try:
            verdict = check(*json.loads(line))
        except MemoryError:
            verdict = Verdict(False, "out_of_memory", is_doubtful=True)
        except Exception:  # One odd answer must not stop the scoring of a run.
            verdict = Verdict(False, "checker_error", is_doubtful=True)
        print(json.dumps(verdict), flush=True)


serve(float(sys.argv[1]))
