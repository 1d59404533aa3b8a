-- One row per run or job, and batch at a service that it is waiting for. `batch_id` is null if the
-- service's answer to creating it was not stored. `sent_for` is the run or job that sent it.

with batches as (
    select
        fetch_id,
        any_value(batch_id) as batch_id,
        any_value(n_requests) as n_requests,
        any_value(clue) as clue,
        min(recorded_at) as submitted_at
    from stored.remote_batches
    group by fetch_id
),

awaited as (
    select distinct run_id, fetch_id
    from batched
    inner join wanted_requests using (prompt_hash, model_key, repeat_idx)
)

select awaited.run_id, batches.*, fetches.run_id as sent_for
from awaited
inner join batches using (fetch_id)
inner join stored.fetches using (fetch_id)
