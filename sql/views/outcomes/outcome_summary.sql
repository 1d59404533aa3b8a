-- One row per run, outcome and condition: the outcome's mean over the items, with repeats averaged
-- first, and the replies that are not in it.
-- needs: item_outcomes, trial_outcomes
-- listed: summarise

with means as (
    select
        run_id, outcome_id, k,
        count(mean) as n,
        avg(mean) as overall,
        median(mean) as median,
        t_interval(overall, stddev_samp(mean), n) as bounds
    from item_outcomes
    group by run_id, outcome_id, k
),

counts as (
    select
        run_id, outcome_id, k, recipe,
        count(*) as n_trials,
        count(*) filter (where status = 'no value') as n_no_value,
        count(*) filter (where status = 'truncated') as n_truncated,
        count(*) filter (where status = 'missing') as n_missing
    from trial_outcomes
    group by all
)

select
    run_id, label, dataset, outcome, k, recipe, n,
    overall as mean,
    bounds[1] as ci_low,
    bounds[2] as ci_high,
    median, n_trials, n_no_value, n_truncated, n_missing, outcome_id
from means
inner join counts using (run_id, outcome_id, k)
inner join run_outcomes using (run_id, outcome_id)
inner join run_labels using (run_id)
order by run_id, place, k
