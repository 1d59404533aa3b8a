-- One row per run and condition. `n` counts its answered trials and `n_missing` the others. It has
-- no accuracy while an answer is unjudged, and no `total_cost` unless every answer has a cost.
-- needs: scores
-- computed once: true
-- listed: summarise

-- Not from `item_scores` as well, or every response would be read twice.
with scored as materialized (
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
        sum(prompt_tokens)::bigint as total_prompt_tokens,
        sum(completion_tokens)::bigint as total_completion_tokens,
        sum(reasoning_tokens)::bigint as total_reasoning_tokens,
        sum(visible_output_tokens)::bigint as total_visible_output_tokens,
        sum(scored.total_tokens)::bigint as total_tokens,
        count(*) filter (where hit_max_tokens) as max_token_hits,
        count(*) filter (where near_max_tokens) as near_max_token_hits,
        count(*) filter (where reasoning_near_limit) as reasoning_limit_hits,
        avg(cost) as mean_cost,
        sum(cost) as known_cost,
        n - count(cost) as n_unpriced,
        if(n_unpriced = 0, known_cost, null) as total_cost,
        min(cost_currency) as cost_currency
    from scored
    group by run_id, k
),

item_scores as (
    select
        run_id,
        k,
        count(is_correct) as n_scored,
        count(*) filter (where outcome = 'unjudged') as n_unjudged,
        avg(is_correct::int) as accuracy,
        avg(is_exact_match::int) as exact_accuracy
    from scored
    group by run_id, k, item_index
),

by_item as (
    select
        run_id,
        k,
        count(item_scores.accuracy) as n_items,
        if(sum(n_unjudged) = 0, avg(item_scores.accuracy), null) as accuracy,
        avg(item_scores.exact_accuracy) as exact_accuracy,
        if(max(n_scored) > 1, round(stddev_samp(item_scores.accuracy), 12), 0) as sd,
        avg((item_scores.accuracy not in (0, 1))::int) filter (where n_scored > 1)
            as repeat_disagreement
    from item_scores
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
    n_items,
    accuracy,
    if(bounds[1] < 0, 0, bounds[1]) as ci_low,
    if(bounds[2] > 1, 1, bounds[2]) as ci_high,
    exact_accuracy,
    repeat_disagreement,
    by_trial.* exclude (run_id, k),
    if(n_unjudged = 0, total_tokens / nullif(n_correct, 0), null) as tokens_per_correct,
    if(n_unjudged = 0, total_cost / nullif(n_correct, 0), null) as cost_per_correct
from by_trial
inner join bounded using (run_id, k)
inner join conditions using (run_id, k)
order by run_id, k
