-- The unsent requests of a run or job, numbered in the order of sending. With $ks, only those of
-- these conditions from $first_item up to $end_item.
-- Those that failed go last, so that a streak of prompts that always fail does not stop every rerun
-- at its start. An item's conditions take turns to go first, since a provider's prompt cache
-- favours the later ones.
with turns as (
    select k, row_number() over (order by k) - 1 as turn, count(*) over () as n_conditions
    from conditions
    where run_id = $run_id
),

staged as (
    select (prompt_hash, repeat_idx) as request
    from trials
    where run_id = $run_id
        and list_contains($ks::integer[], k)
        and item_index >= $first_item::bigint and item_index < $end_item::bigint
)

select
    row_number() over (
        order by
            state = 'failed',
            place.item_index,
            place.repeat_idx,
            (turn + place.item_index + place.repeat_idx) % n_conditions,
            prompt_hash
    ) - 1 as position,
    prompt_hash,
    repeat_idx,
    sampling_seed,
    prompt_chars
from {unsent}
left join turns on turns.k = place.k
where run_id = $run_id and model_key = $model_key
    and ($ks::integer[] is null or (prompt_hash, repeat_idx) in (select request from staged))
order by position;
