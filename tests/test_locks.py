"""Locks that a killed process left behind."""

from irwh.store import locks


def test_an_empty_lease_file_does_not_block_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "EMPTY_LEASE_S", 0)
    (tmp_path / "locks").mkdir()
    (tmp_path / "locks/snapshot.lease").touch()
    lock = locks.Lock(tmp_path, "snapshot")
    assert lock.acquire(wait=False)
    assert not locks.Lock(tmp_path, "snapshot").acquire(wait=False)
    lock.release()
