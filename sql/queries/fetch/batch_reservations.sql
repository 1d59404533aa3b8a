-- The rows of `reservations` for the first requests in `computed.queue`, one for each of $ceilings.
with ceilings as (
    select unnest(listed) as ceiling, generate_subscripts(listed, 1) - 1 as position
    from (select from_json($ceilings, '["double"]') as listed)
)

select prompt_hash, $model_key as model_key, repeat_idx, $fetch_id as fetch_id, 1 as attempt, ceiling
from computed.queue
inner join ceilings using (position);
