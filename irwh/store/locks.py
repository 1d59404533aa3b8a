"""Locks between processes, on one machine or on the nodes of a cluster."""

import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

# A holder on another node counts as dead once its lease has not been renewed for this long.
LEASE_S = 60.0
# A live holder writes its name in a new lease file well within this time.
EMPTY_LEASE_S = 2.0


class Lock:
    """The system's file lock, and a lease file that its holder keeps renewing.

    The file lock is exact on one machine, even for a suspended holder. On NFS or Lustre it can be
    local to a node or always succeed, and then the lease, which needs only exclusive creation of
    a file, keeps the others out.
    """

    def __init__(self, root: Path, name: str) -> None:
        from filelock import FileLock, SoftFileLease

        path = root / "locks" / name
        self._file_lock = FileLock(f"{path}.lock", thread_local=False)
        self._lease = SoftFileLease(f"{path}.lease", lease_duration=LEASE_S, thread_local=False)
        self._held = ExitStack()

    def acquire(self, wait: bool = True) -> bool:
        """Take the lock. Without `wait`, say False if another process has it."""
        with ExitStack() as held:
            try:
                held.enter_context(self._file_lock.acquire(blocking=wait))
                self._remove_empty_lease()
                held.enter_context(self._lease.acquire(blocking=wait))
            except TimeoutError:
                return False
            self._held = held.pop_all()
        return True

    def _remove_empty_lease(self) -> None:
        """A holder that is killed just after it creates the file leaves one that never expires."""
        path = Path(self._lease.lock_file)
        with suppress(FileNotFoundError):
            if (seen := path.stat()).st_size == 0:
                time.sleep(EMPTY_LEASE_S)
                if (now := path.stat()).st_size == 0 and now.st_mtime_ns == seen.st_mtime_ns:
                    path.unlink()

    def release(self) -> None:
        self._held.close()

    def __enter__(self) -> Self:
        self.acquire()
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


def model_lock(root: Path, model_key: str) -> Lock:
    """Held by whoever adds this model's responses, from before it looks at what is missing."""
    return Lock(root, f"model-{model_key}")
