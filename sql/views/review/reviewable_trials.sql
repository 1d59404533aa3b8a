-- One row per graded trial that a label can decide, with its case. A cut-off reply is not one. This
-- is empty until `trial_cases` is filled.
-- needs: scores

select
    run_id, item_index, k, repeat_idx, prompt_hash, model_key, dataset_checksum, row_index,
    case_hash, is_correct, is_doubtful, graded_by, rule_is_correct, rule_is_doubtful
from (select * replace (coalesce(fetch_id, '') as fetch_id) from scores)
inner join trial_cases using (run_id, item_index, k, repeat_idx, fetch_id)
where outcome in ('correct', 'wrong', 'no_answer')
