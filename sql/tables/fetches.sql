-- One row per fetch that had something to send; responses and failures point here.
create table fetches (
    fetch_id varchar,
    run_id varchar,  -- the run or job that it was started for
    model_key varchar,
    via varchar,  -- 'direct', 'batch' or 'import'
    environment json,  -- git commit and package versions
    started_at timestamp,
    primary key (fetch_id)
);

-- In a study:
-- A fetch whose responses the study reuses stays, without the id of the run that started it.
select * replace (if(run_id in (from stored.open_runs), run_id, null) as run_id)
from stored.fetches
where run_id in (from stored.open_runs)
    or fetch_id in (select fetch_id from bills union all select fetch_id from reservations)
