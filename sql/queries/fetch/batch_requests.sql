-- Every request that was put in a batch, under the start of its hash that its id holds: those of
-- the batch $fetch_id or, if that is null, of all files.
with batches as (
    select fetch_id, run_id
    from stored.fetches
    where via = 'batch'
        and coalesce(
            fetch_id = $fetch_id::varchar,
            fetch_id not in (select fetch_id from stored.remote_batches)
        )
),

sizes as (
    select prompt_hash, any_value(prompt_chars) as prompt_chars from wanted_requests group by all
)

select
    left(prompt_hash, $id_digits) as digits,
    fetch_id, run_id, prompt_hash, model_key, repeat_idx,
    coalesce(prompt_chars, 0) as prompt_chars
from stored.reservations
inner join batches using (fetch_id)
left join sizes using (prompt_hash)
where run_id is not null or $fetch_id is not null;
