-- One row per job and prompt. A job draws one response to each, with `repeat_idx` 0.
-- partition: job_id
create table job_requests (
    job_id varchar,
    prompt_hash varchar,
    model_key varchar,
    prompt_chars bigint,
    sampling_seed bigint,  -- sent with the request; null if none is
    primary key (job_id, prompt_hash)
);

-- In a study:
from stored.job_requests semi join stored.open_runs on job_id = run_id
