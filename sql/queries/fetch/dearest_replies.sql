-- What a model's stored responses say about the most that a request can cost: the dearest one that
-- cost more than its ceiling, and the token counts of the longest and of the one that reasoned most.
with own as (
    select
        prompt_hash, repeat_idx, fetch_id, attempts as attempt, cost,
        {
            completion_tokens: completion_tokens,
            reasoning_tokens: reasoning_tokens,
            raw_usage: raw_usage,
            is_usage_estimated: is_usage_estimated
        } as usage
    from stored.responses
    where model_key = $model_key
),

charged as (
    select prompt_hash, repeat_idx, fetch_id, attempt, cost from own
    union all
    select prompt_hash, repeat_idx, fetch_id, attempt, cost
    from stored.failures
    where model_key = $model_key
)

select
    (
        select coalesce(max(cost), 0)
        from charged
        inner join stored.reservations using (prompt_hash, repeat_idx, fetch_id, attempt)
        where cost > ceiling
    ) as overrun,
    arg_max(usage, usage.completion_tokens) as longest,
    arg_max(usage, usage.reasoning_tokens) as most_reasoning
from own;
