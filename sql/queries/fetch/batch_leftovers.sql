-- Rows of `failures` for the requests of a batch that has ended and had no line for them.
with ended as (
    select prompt_hash, repeat_idx, fetch_id from stored.responses
    union all
    select prompt_hash, repeat_idx, fetch_id from stored.alternate_responses
    union all
    select prompt_hash, repeat_idx, fetch_id from stored.failures
)

select
    prompt_hash, model_key, repeat_idx, fetch_id, attempt,
    $kind as kind, $message as message, true as is_final, $failed_at as failed_at,
    false as is_bill_unknown
from stored.reservations
anti join ended using (prompt_hash, repeat_idx, fetch_id)
where fetch_id = $fetch_id;
