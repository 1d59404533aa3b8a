-- One row per run, outcome, item and condition: `item_scores` for the outcomes. A cut-off reply's
-- value is of only a part of it, and so stays out of the mean.
-- needs: trial_outcomes
-- computed once: true

with marked as (
    select *, status != 'measured' or is_retried as is_unknown from trial_outcomes
)

select
    run_id,
    outcome_id,
    first_item_index as item_index,
    k,
    avg(value) filter (where status = 'measured') as mean,
    min(value) as lowest,
    max(value) as highest,
    -- The mean is this plus `unknown_share` times whatever the unknown replies would have given.
    avg(if(is_unknown, 0, value)) as known_part,
    avg(is_unknown::int) as unknown_share,
    avg((status = 'no value')::int) as no_value_share,
    avg((is_older_than_outcome is true)::int) as older_share
from marked
group by all
order by all
