-- One row per run, item and condition that can enter a paired test. A sequential run uses its
-- longest fully scored prefix, as short answers come back first. Other runs leave out a condition
-- with an unjudged answer, as only the hard answers wait.
create view usable_scores as
with items as materialized (
    from item_scores
),

gaps as (
    select run_id, k, min(item_index) as gap, sum(n_unjudged) > 0 as is_waiting
    from items
    where n_scored < n_trials
    group by all
),

ends as (
    select
        run_id,
        k,
        case
            when stop_when_decided then min(gap) over (partition by run_id)
            when is_waiting then 0
        end as end_index
    from conditions
    inner join runs using (run_id)
    left join gaps using (run_id, k)
)

select items.*
from items
inner join ends using (run_id, k)
where n_scored > 0 and (item_index < end_index) is not false;

-- One row per run, contrast and item that is usable under all of the contrast's conditions.
create view item_differences as
with terms as (
    select run_id, contrast_id, len(weights) as n_terms, unnest(weights, recursive := true)
    from contrast_designs
)

select
    run_id,
    contrast_id,
    item_index,
    -- Rounded, so that weights that cancel leave exactly 0.
    round(sum(weight * accuracy), 12) as d,
    round(sum(weight * exact_accuracy), 12) as d_exact,
    if(count(prompt_tokens) = n_terms, sum(weight * prompt_tokens), null) as d_prompt_tokens,
    if(count(output_tokens) = n_terms, sum(weight * output_tokens), null) as d_output_tokens,
    if(count(total_tokens) = n_terms, sum(weight * total_tokens), null) as d_total_tokens,
    if(count(cost) = n_terms, sum(weight * cost), null) as d_cost,
    epoch(max(last_fetched_at) - min(first_fetched_at)) / 86400 as days_apart
from terms
inner join usable_scores using (run_id, k)
group by run_id, contrast_id, item_index, n_terms
having count(*) = n_terms;

-- One row per contrast of a sequential run that is decided, with the last item of the shortest
-- prefix that decides it. Later items cannot undo that.
create view decisions as
with bets as (
    select run_id, contrast_id, reach, side, stake, m, n_contrasts
    from (
        select *, count(*) over (partition by run_id) as n_contrasts
        from contrast_designs
        where is_sequential
    )
    cross join (values (1), (-1)) as sides (side)
    cross join unnest(stakes()) as staked (stake)
    cross join unnest([0, -least(margin / reach, 0.99)]) as means (m)
),

capitals as (
    select
        *,
        sum(log_gain(side * d / reach, m, stake)) over (
            partition by run_id, contrast_id, side, stake, m
            order by item_index rows unbounded preceding
        ) as log_capital
    from bets
    inner join item_differences using (run_id, contrast_id)
),

evidence as (
    select
        run_id, contrast_id, item_index, side, m,
        avg(capital(log_capital)) * alpha() / n_contrasts as strength
    from capitals
    group by run_id, contrast_id, item_index, side, m, n_contrasts
),

deciding as (
    select run_id, contrast_id, item_index
    from evidence
    group by all
    having max(strength) filter (where m = 0) > 2 or min(strength) filter (where m < 0) > 1
)

select run_id, contrast_id, min(item_index) as decided_at_item
from deciding
group by all;

-- One row per run, contrast and grading (the run's evaluator, or exact match): its unadjusted test.
create view contrast_tests as
with differences as (
    select
        run_id,
        contrast_id,
        is_exact,
        reach,
        margin,
        is_binary,
        is_sequential,
        if(is_exact, item.d_exact, item.d) as d,
        item_index <= decided_at_item as is_early
    from contrast_designs
    cross join (values (false), (true)) as gradings (is_exact)
    left join decisions using (run_id, contrast_id)
    left join item_differences as item using (run_id, contrast_id)
)

from effects('differences');

-- One row per run and contrast: what it changes in tokens and cost for an item, with 95% t
-- intervals. A sequential run has none, as they would not be anytime-valid.
create view contrast_usage as
with moments as (
    select
        run_id,
        contrast_id,
        is_sequential,
        avg(d_prompt_tokens) as prompt_tokens_delta,
        median(d_output_tokens) as median_output_tokens_delta,
        count(*) filter (where days_apart >= 1) as n_days_apart,
        max(days_apart) as max_days_apart,
        [avg(d_output_tokens), avg(d_total_tokens), avg(d_cost)] as means,
        [stddev_samp(d_output_tokens), stddev_samp(d_total_tokens), stddev_samp(d_cost)] as sds,
        [count(d_output_tokens), count(d_total_tokens), count(d_cost)] as ns
    from contrast_designs
    left join item_differences using (run_id, contrast_id)
    group by all
),

bounded as (
    select
        *,
        [t_interval(means[j], sds[j], ns[j]) for j in [1, 2, 3] if not is_sequential] as bounds
    from moments
)

select
    * exclude (is_sequential, means, sds, ns, bounds),
    means[1] as output_tokens_delta,
    bounds[1][1] as output_tokens_ci_low,
    bounds[1][2] as output_tokens_ci_high,
    means[2] as total_tokens_delta,
    bounds[2][1] as total_tokens_ci_low,
    bounds[2][2] as total_tokens_ci_high,
    means[3] as cost_delta,
    bounds[3][1] as cost_ci_low,
    bounds[3][2] as cost_ci_high
from bounded;

-- One row per run and contrast: condition k minus `baseline_k`, or a named weighting, paired by
-- item. The interval is 95% and unadjusted; `p_holm` and the verdict allow for the run's contrasts.
create view contrasts as
with tests as (
    select *, (run_id, is_exact) as family from contrast_tests
)

select
    contrast_designs.* exclude (weights, reach, margin, is_binary, is_sequential),
    judged.* exclude (run_id, contrast_id, reach, is_binary, is_sequential),
    contrast_usage.* exclude (run_id, contrast_id)
from contrast_designs
inner join verdicts_of_both('tests') as judged using (run_id, contrast_id)
inner join contrast_usage using (run_id, contrast_id)
order by run_id, contrast_id;
