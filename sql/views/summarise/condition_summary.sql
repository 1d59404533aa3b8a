-- One row per run and condition. `n` counts its answered trials and `n_missing` the others.
-- Accuracy is over the items that all of the run's started conditions answered, and is null while
-- an answer is unjudged. Totals count a response once, and `total_cost` is null unless every answer
-- has a cost.
-- needs: item_scores, scores
-- computed once: true
-- listed: summarise

with scored as (
    select
        * replace (cost + coalesce(failed_cost, 0) as cost),
        row_number() over (partition by run_id, k, prompt_hash, repeat_idx) = 1 as is_first_use
    from scores
),

by_trial as (
    select
        run_id,
        k,
        count(*) filter (where outcome not in ('failed', 'pending')) as n,
        count(*) - n as n_missing,
        count(*) filter (where outcome = 'correct') as n_correct,
        count(*) filter (where outcome = 'no_answer') as n_no_answer,
        count(*) filter (where outcome = 'truncated') as n_truncated,
        count(*) filter (where outcome = 'unjudged') as n_unjudged,
        count(*) filter (where is_usage_estimated) as n_usage_estimated,
        avg(prompt_tokens) as mean_prompt_tokens,
        avg(completion_tokens) as mean_completion_tokens,
        avg(reasoning_tokens) as mean_reasoning_tokens,
        avg(visible_output_tokens) as mean_visible_output_tokens,
        avg(scored.total_tokens) as mean_total_tokens,
        (sum(prompt_tokens) filter (where is_first_use))::bigint
            as total_prompt_tokens,
        (sum(completion_tokens) filter (where is_first_use))::bigint
            as total_completion_tokens,
        (sum(reasoning_tokens) filter (where is_first_use))::bigint
            as total_reasoning_tokens,
        (sum(visible_output_tokens) filter (where is_first_use))::bigint
            as total_visible_output_tokens,
        (sum(scored.total_tokens) filter (where is_first_use))::bigint
            as total_tokens,
        count(*) filter (where hit_max_tokens) as max_token_hits,
        count(*) filter (where near_max_tokens) as near_max_token_hits,
        count(*) filter (where reasoning_near_limit) as reasoning_limit_hits,
        -- Rounded, since the last digits of a sum depend on the order of its rows.
        round(avg(cost), 14) as mean_cost,
        round(sum(coalesce(cost, failed_cost)) filter (where is_first_use), 12) as known_cost,
        n - count(cost) as n_unpriced,
        if(n_unpriced = 0, known_cost, null) as total_cost,
        min(cost_currency) as cost_currency,
        count(*) filter (where is_retried) as n_retried,
        count(*) filter (where is_doubtful and outcome != 'truncated') as n_doubtful,
        count(*) filter (where is_leaked) as n_leaked,
        avg(has_stated_answer::int) as stated_share,
        avg(is_correct::int) as correct_share
    from scored
    group by run_id, k
),

answered as (
    select
        *,
        count(*) over (partition by run_id, item_index) = n_started as is_common
    from item_scores
    inner join (
        select run_id, count(*) as n_started from by_trial where n > 0 group by run_id
    ) using (run_id)
    where missing_share < 1
),

by_item as (
    select
        run_id,
        k,
        count(answered.accuracy) filter (where is_common) as n_items,
        case
            when sum(n_unjudged) = 0
                then avg(answered.accuracy order by item_index) filter (where is_common)
        end as accuracy,
        avg(answered.exact_accuracy order by item_index) filter (where is_common) as exact_accuracy,
        case
            when bool_and(answered.accuracy in (0, 1)) then 0
            else round(stddev_samp(answered.accuracy) filter (where is_common), 12)
        end as sd,
        avg((answered.accuracy not in (0, 1))::int) filter (where n_scored > 1)
            as repeat_disagreement
    from answered
    group by run_id, k
),

bounded as (
    select
        by_item.*,
        case
            when stop_when_decided or accuracy is null then null
            when sd > 0 then t_interval(accuracy, sd, by_item.n_items)
            else [wilson(accuracy, by_item.n_items, side) for side in [-1, 1]]
        end as bounds
    from by_item
    inner join runs using (run_id)
)

select
    run_id,
    k,
    recipe,
    coalesce(n_items, 0) as n_items,
    accuracy,
    if(bounds[1] < 0, 0, bounds[1]) as ci_low,
    if(bounds[2] > 1, 1, bounds[2]) as ci_high,
    exact_accuracy,
    repeat_disagreement,
    by_trial.* exclude (run_id, k, correct_share),
    if(n_unjudged = 0, mean_total_tokens / nullif(correct_share, 0), null) as tokens_per_correct,
    if(n_unjudged + n_unpriced = 0, mean_cost / nullif(correct_share, 0), null)
        as cost_per_correct,
    conditions.name,
    label,
    dataset
from by_trial
left join bounded using (run_id, k)
inner join conditions using (run_id, k)
inner join run_labels using (run_id)
order by run_id, k
