-- One row per fetch that had something to send; responses and failures point here.
create table fetches (
    fetch_id varchar,
    run_id varchar,  -- the run that it was started for
    model_key varchar,
    via varchar,  -- 'direct', 'batch' or 'import'
    environment json,  -- git commit and package versions
    started_at timestamp,
    primary key (fetch_id)
);
