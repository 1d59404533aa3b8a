-- One row per attempt that came to an end, with what it cost where that is known. Every figure for
-- money spent is a sum over this view.
-- listed: fetch

with answered as (
    select
        prompt_hash, model_key, repeat_idx, fetch_id, attempts as attempt,
        cost, cost_currency, prompt_tokens, completion_tokens, outcome
    from (
        select *, 'response' as outcome from responses
        union all
        select *, 'alternate' as outcome from alternate_responses
    )
)

from answered
union all by name
select prompt_hash, model_key, repeat_idx, fetch_id, attempt, cost, 'failure' as outcome, kind
from failures
