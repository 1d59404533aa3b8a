-- One row per request that a run or job wants, with its `state`: stored, batched, failed or pending.
-- listed: fetch

select prompt_hash, model_key, repeat_idx, coalesce(state, 'stored') as state, error
from (select distinct prompt_hash, model_key, repeat_idx from wanted_requests)
left join missing_requests using (prompt_hash, model_key, repeat_idx)
