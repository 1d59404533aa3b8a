-- One row per run, contrast and outcome: the test to make, on the items that `contrasts` read.
-- `test_id` numbers them within the run. The outcome's range there stands in for accuracy's 0 to 1.
-- needs: contrast_designs, contrasts, item_outcomes, trial_outcomes
-- computed once: true

with terms as (
    select run_id, contrast_id, end_index, unnest(weights, recursive := true)
    from contrast_designs
    inner join (select run_id, contrast_id, end_index from contrasts) using (run_id, contrast_id)
),

ranges as (
    select run_id, contrast_id, outcome_id, min(lowest) as low, max(highest) as high
    from terms
    inner join item_outcomes using (run_id, k)
    where item_index < end_index
    group by all
),

-- As for a contrast, a fifth of the responses is enough to have seen a result.
timing as (
    select run_id, outcome_id, avg((is_older_than_outcome is true)::int) >= 0.2 as is_late
    from trial_outcomes
    group by all
)

select
    run_id, contrast_id, outcome_id, look, end_index, weights, low, high, is_late,
    row_number() over (partition by run_id order by place, contrast_id)::integer as test_id
from contrast_designs
inner join (select run_id, contrast_id, look, end_index from contrasts) using (run_id, contrast_id)
inner join run_outcomes using (run_id)
left join ranges using (run_id, contrast_id, outcome_id)
left join timing using (run_id, outcome_id)
