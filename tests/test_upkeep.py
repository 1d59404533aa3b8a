"""Merging small parts."""

from irwh.store import parquet, upkeep


def test_parts_that_are_full_but_small_on_disk_are_not_merged_again(warehouse, monkeypatch):
    monkeypatch.setattr(parquet, "PART_BYTES", 10_000)
    for n in range(upkeep.MERGE_COUNT):
        with warehouse.open() as tx:
            tx.append_rows("prompts", [{"prompt_hash": str(n), "prompt": "la" * 5_000}])
            tx.commit()
    before = warehouse.snapshot().parts
    warehouse.tidy()
    assert warehouse.snapshot().parts == before
    monkeypatch.setattr(parquet, "PART_BYTES", 10**6)
    warehouse.tidy()
    assert len(warehouse.snapshot().parts) == 1
