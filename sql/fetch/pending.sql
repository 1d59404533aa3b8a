-- One row per trial of a planned run that has no response yet.
create view pending_trials as
select trials.*
from trials
anti join responses using (prompt_hash, model_key, repeat_idx)
where trials.run_id in (select run_id from runs where origin = 'planned');

-- One row per response still to fetch, however many trials want it.
create view pending as
select
    prompt_hash,
    model_key,
    repeat_idx,
    min(run_id) as run_id,
    count(*) as n_trials
from pending_trials
group by all;

-- One row per pending response that is out in a batch file, and so is not fetched.
create view batched as
select prompt_hash, model_key, repeat_idx, fetch_id
from reservations
semi join (select fetch_id from fetches where via = 'batch') as batches using (fetch_id)
anti join releases using (fetch_id)
anti join failures using (prompt_hash, model_key, repeat_idx, fetch_id)
anti join responses using (prompt_hash, model_key, repeat_idx);
