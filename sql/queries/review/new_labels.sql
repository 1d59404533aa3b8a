-- The rows of `labels` for those verdicts in `computed.given_labels` that change anything: the
-- verdict, or which judge gave it.
with latest as (
    select
        case_hash,
        arg_max(is_correct, labelled_at) as was_correct,
        arg_max_null(judge_model_key, labelled_at) as last_judge,
        max(labelled_at) as latest_at
    from stored.labels
    where graded_by = $graded_by
    group by case_hash
)

select
    given.*,
    $graded_by as graded_by,
    -- An imported label can come from a clock that is ahead, and this one must still be later.
    greatest($now, latest_at + interval 1 microsecond) as labelled_at
from computed.given_labels as given
left join latest using (case_hash)
where is_correct is distinct from was_correct or judge_model_key is distinct from last_judge;
