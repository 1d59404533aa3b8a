-- One row per request that has no response. Its `state` is batched (out in a batch), failed
-- (a fetch gave it up) or pending. `error` is from its last failed attempt, if it had one.

with unanswered as (
    select distinct prompt_hash, model_key, repeat_idx
    from wanted_requests
    anti join responses using (prompt_hash, model_key, repeat_idx)
),

attempts as (
    select
        prompt_hash,
        model_key,
        repeat_idx,
        -- The original tool did not record whether it would retry.
        bool_or(is_final is not false) as is_given_up,
        arg_max({kind: kind, status: status, message: message}, (failed_at, attempt)) as error
    from failures
    group by all
),

held as (
    select distinct prompt_hash, model_key, repeat_idx, true as is_batched from batched
)

select
    prompt_hash,
    model_key,
    repeat_idx,
    case when is_batched then 'batched' when is_given_up then 'failed' else 'pending' end as state,
    error
from unanswered
left join attempts using (prompt_hash, model_key, repeat_idx)
left join held using (prompt_hash, model_key, repeat_idx)
