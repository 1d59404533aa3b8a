-- The dollars that count against the max_cost of some runs: what their fetches were billed, and
-- the ceiling of each request whose bill is unknown because it was cut off or is out in a batch.
with own as (
    select fetch_id from stored.fetches where run_id in $run_ids::varchar[]
),

outcomes as (
    from bills
    semi join own using (fetch_id)
    where kind is null or kind not in $unknown_bill::varchar[]
),

unsettled as (
    select ceiling
    from reservations
    semi join own using (fetch_id)
    anti join stored.releases using (fetch_id)
    anti join outcomes using (prompt_hash, repeat_idx, fetch_id, attempt)
)

select
    coalesce(sum(cost), 0) as billed,
    (select coalesce(sum(ceiling), 0) from unsettled) as unsettled,
    -- The dearest request that cost more than the price list allowed for.
    (
        select coalesce(max(cost), 0)
        from outcomes
        inner join reservations using (prompt_hash, model_key, repeat_idx, fetch_id, attempt)
        where cost > ceiling and model_key = $model_key
    ) as overrun,
    -- Responses that were stored before the config had prices.
    coalesce(sum(prompt_tokens) filter (where cost is null), 0) as unpriced_prompt_tokens,
    coalesce(sum(completion_tokens) filter (where cost is null), 0) as unpriced_completion_tokens
from outcomes;
