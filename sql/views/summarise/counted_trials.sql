-- One row per trial that the statistics count: its row of `scores`, and the item that it belongs to.
-- needs: run_items, scores

select
    scores.*,
    first_item_index,
    outcome = 'truncated' and truncated_replies is distinct from 'wrong' as is_truncated,
    outcome in ('failed', 'pending') as is_missing
from scores
left join run_items using (run_id, item_index)
left join runs using (run_id)
where is_leaked is not true
    -- A look must not change when a later row repeats one of its questions.
    and (stop_when_decided is not true or item_index = first_item_index)
