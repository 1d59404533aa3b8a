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
