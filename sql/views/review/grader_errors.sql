-- One row per run with audited items: how often the rules disagree with people on their replies.
-- needs: audited_items, reviewable_trials, run_items

with by_item as (
    select
        run_id,
        first_item_index,
        count(*) as n_replies,
        count(*) filter (where is_correct) as n_right,
        count(*) filter (where rule_is_correct and not is_correct) as n_false_accepts,
        count(*) filter (where is_correct and not rule_is_correct) as n_false_rejects
    from reviewable_trials
    inner join run_items using (run_id, item_index)
    semi join (select run_id, item_index as first_item_index from audited_items)
        using (run_id, first_item_index)
    group by all
),

summed as (
    select
        run_id,
        count(*) as n_items,
        sum(columns('^n_'))::bigint,
        sum(n_false_accepts + n_false_rejects) / sum(n_replies) as error_rate
    from by_item
    group by run_id
)

-- An item's replies tend to be misread together, so the interval counts items and not replies.
select
    *,
    greatest(0, wilson(error_rate, n_items, -1)) as ci_low,
    least(1, wilson(error_rate, n_items, 1)) as ci_high
from summed
