"""Answers every pending trial of ./warehouse with 2 KB of seeded text, without a fetch."""

from pathlib import Path

from irwh.store.db import value
from irwh.store.store import Store

RESPONSES = """
    select
        prompt_hash, model_key, repeat_idx,
        array_to_string(list_transform(range(30), lambda n:
            'Step ' || n || ': with $x = ' || hash(prompt_hash, repeat_idx, n) % 100000
            || '$ the terms on both sides still agree well.'
        ), chr(10)) || chr(10) || 'Final answer: '
        || if(hash(prompt_hash, repeat_idx) % 3 = 0, item_index, 42) as response_text,
        'stop' as finish_reason, 'mock' as reported_model,
        prompt_chars // 4 as prompt_tokens, 400 + hash(prompt_hash) % 200 as completion_tokens,
        500 as visible_output_tokens, prompt_tokens + completion_tokens as total_tokens,
        false as is_usage_estimated, 'filled' as fetch_id, timestamp '2027-01-01' as fetched_at
    from trials
    where row_index between $first and $first + 1999
"""

with Store(Path("warehouse")).open() as tx:
    for first in range(0, value(tx.db, "select max(row_index) + 1 from trials"), 2000):
        tx.append("responses", RESPONSES, {"first": first})
    tx.commit()
