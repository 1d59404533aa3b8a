-- One row per use of a request by a trial or a job. For a job, `run_id` holds the job's id, here and
-- in the views on this one. `place` orders a run's requests; a job's have no order.

select
    prompt_hash,
    model_key,
    repeat_idx,
    run_id,
    {item_index: item_index, repeat_idx: repeat_idx, k: k} as place,
    sampling_seed,
    prompt_chars
from trials
union all
select prompt_hash, model_key, 0, job_id, null, sampling_seed, prompt_chars
from job_requests
