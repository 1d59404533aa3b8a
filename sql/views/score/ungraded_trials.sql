-- One row per answered trial that `grades` lacks, and that can be graded since its problem is there.

with answered as (
    select trials.*, evaluator, coalesce(fetch_id, '') as fetch_id
    from trials
    inner join stored.responses using (prompt_hash, model_key, repeat_idx)
    left join runs using (run_id)
    where evaluator is not null
)

select * exclude (evaluator, fetch_id)
from answered
anti join stored.grades using (run_id, item_index, k, repeat_idx, evaluator, fetch_id)
semi join stored.problems using (dataset_checksum, row_index)
