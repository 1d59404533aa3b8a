-- One row per planning of a job with new settings. A job is a list of requests to one model that
-- are not trials, such as a judge's. `jobs` shows the latest.
create table job_plans (
    job_id varchar,
    purpose varchar,
    study varchar,  -- whose max_cost it counts against
    run_ids varchar[],  -- the runs that it serves, and so is opened and exported with
    label varchar,  -- the model's name in reports
    model_key varchar,
    config json,  -- the resolved config
    planned_at timestamp,
    primary key (job_id, planned_at)
);

-- In a study:
from stored.job_plans semi join stored.open_runs on job_id = run_id
