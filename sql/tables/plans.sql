-- One row per planning of a run with new settings. `runs` shows the latest.
create table plans (
    run_id varchar,
    experiment_name varchar,
    label varchar,  -- the model's name in reports
    origin varchar,  -- 'planned', or 'imported' from a result folder of the original tool
    dataset varchar,
    dataset_checksum varchar,
    mode varchar,
    provider varchar,
    model varchar,
    model_key varchar,
    n_items bigint,
    repeats integer,
    seed bigint,
    max_tokens bigint,
    max_token_warning_ratio double,
    evaluator varchar,  -- the name under which the scoring views know it
    equivalence_margin double,
    stop_when_decided boolean,
    named_contrasts struct(name varchar, k integer, weight double)[],  -- null: the default pairs
    selection json,  -- {cause: rows left out when the items were chosen}
    config_run_ids varchar[],  -- every run of the same config; they share `max_cost`
    config json,  -- the resolved config
    config_sha256 varchar,
    environment json,  -- git commit and package versions at planning
    planned_at timestamp,
    primary key (run_id, planned_at)
);
