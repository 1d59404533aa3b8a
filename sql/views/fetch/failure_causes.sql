-- One row per run or job, state and kind of error, for what has no response after an error.

select
    run_id,
    state,
    error.kind,
    error.status,
    count(*) as n_trials,
    mode(error.message) as message
from wanted_requests
inner join missing_requests using (prompt_hash, model_key, repeat_idx)
where error is not null and state != 'batched'
group by all
