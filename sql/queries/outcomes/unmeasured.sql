-- One row per answered trial and outcome of its run that `outcome_values` lacks.
with answered as (
    select trials.*, outcome_id, coalesce(fetch_id, '') as fetch_id
    from trials
    inner join run_outcomes using (run_id)
    inner join stored.responses using (prompt_hash, model_key, repeat_idx)
)

select run_id, item_index, k, repeat_idx, outcome_id
from answered
anti join stored.outcome_values using (run_id, item_index, k, repeat_idx, outcome_id, fetch_id)
semi join stored.problems using (dataset_checksum, row_index);
