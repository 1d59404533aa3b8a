-- Every request that was written to a batch file, under the start of its hash that its id holds.
select distinct
    left(prompt_hash, $id_digits) as digits,
    fetch_id, run_id, prompt_hash, model_key, repeat_idx, prompt_chars
from reservations
inner join (select fetch_id, run_id from fetches where via = 'batch') using (fetch_id)
inner join wanted_requests using (run_id, prompt_hash, model_key, repeat_idx);
