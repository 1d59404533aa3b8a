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
    config_run_ids varchar[],  -- every run of the same config
    config json,  -- the resolved config
    config_sha256 varchar,
    environment json,  -- git commit and package versions at planning
    planned_at timestamp,
    study varchar,  -- null in rows from format 1
    cut_off_reasons varchar[],  -- the provider's finish reasons for a reply that hit the cap
    truncated_replies varchar,  -- from here on, null in format 1 and in imported runs
    primary_contrasts varchar[],  -- the names in the config's `primary`
    earlier_contrasts struct(signature varchar, role varchar)[],  -- compared before this plan
    answered_ks integer[],  -- the conditions that had a fifth of their responses already
    n_samples integer,  -- this sample, and the earlier ones that it grew from
    factors struct(factor varchar, level varchar)[],  -- the run's cell of the grid
    library varchar,  -- the other dataset that its insights are retrieved from
    library_checksum varchar,
    distilled_by varchar,  -- the model that wrote its insights, if `irwh distill` made them
    outcomes varchar[],  -- each one's `outcome_id`
    primary key (run_id, planned_at)
);

-- In a study:
select plans.* replace (
    list_filter(config_run_ids, lambda id: list_contains(open_ids, id)) as config_run_ids
)
from stored.plans
semi join stored.open_runs using (run_id)
cross join (select list(run_id) as open_ids from stored.open_runs)
