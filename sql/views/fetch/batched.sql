-- One row per request that is out in a batch, in a file or at a service, and so is not sent again.

select prompt_hash, model_key, repeat_idx, fetch_id
from reservations
semi join (select fetch_id from stored.fetches where via = 'batch') as batches using (fetch_id)
anti join stored.releases using (fetch_id)
anti join failures using (prompt_hash, model_key, repeat_idx, fetch_id)
anti join responses using (prompt_hash, model_key, repeat_idx)
