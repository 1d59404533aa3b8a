-- The requests that the batches in $fetch_ids have failed for good: in a way that would recur, or
-- more often than $max_resends allows.
select prompt_hash, repeat_idx
from failures
where model_key = $model_key and list_contains($fetch_ids::varchar[], fetch_id)
group by prompt_hash, repeat_idx
having count(*) > $max_resends or bool_or(list_contains($lasting_kinds::varchar[], kind));
