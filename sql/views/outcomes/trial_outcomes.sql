-- One row per trial and outcome of its run: the number that the outcome gave for the reply. Items
-- whose insight leaks are left out.
-- needs: counted_trials
-- computed once: true
-- listed: summarise

with wanted as (
    select counted_trials.* exclude (outcome), run_outcomes.outcome, outcome_id, named_at
    from counted_trials
    inner join run_outcomes using (run_id)
)

select
    wanted.run_id,
    wanted.outcome,
    wanted.item_index,
    question_id,
    wanted.k,
    recipe,
    wanted.repeat_idx,
    value,
    case
        when is_missing then 'missing'
        when is_truncated then 'truncated'
        when value is null then 'no value'
        else 'measured'
    end as status,
    is_retried,
    fetched_at < named_at as is_older_than_outcome,
    first_item_index,
    wanted.outcome_id
from wanted
left join stored.outcome_values as known
    on wanted.run_id = known.run_id and wanted.item_index = known.item_index
    and wanted.k = known.k and wanted.repeat_idx = known.repeat_idx
    and wanted.outcome_id = known.outcome_id and coalesce(wanted.fetch_id, '') = known.fetch_id
