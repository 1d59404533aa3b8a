-- One row per attempt that came to an end, with what it cost where that is known. Every figure for
-- money spent is a sum over this view.
-- listed: fetch

with answered as (
    select
        prompt_hash, model_key, repeat_idx, fetch_id, attempts as attempt,
        cost, cost_currency, prompt_tokens, completion_tokens, outcome,
        latency_s, false as is_bill_unknown
    from (
        select *, 'response' as outcome from responses
        union all
        select *, 'alternate' as outcome from alternate_responses
    )
)

from answered
union all by name
select
    prompt_hash, model_key, repeat_idx, fetch_id, attempt, cost, 'failure' as outcome, kind,
    -- Rows from before format 3 do not say, and have only their kind and status to go by.
    coalesce(
        is_bill_unknown, (kind in ('timeout', 'cut_off', 'too_large') or status in (504, 524)) is true
    ) as is_bill_unknown
from failures
