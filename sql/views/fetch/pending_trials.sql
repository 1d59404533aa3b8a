-- One row per trial of a planned run that has no response yet, with its request's `state`.

select trials.*, state
from trials
inner join missing_requests using (prompt_hash, model_key, repeat_idx)
where run_id in (select run_id from runs where origin = 'planned')
