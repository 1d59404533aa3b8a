-- One row per planning of a run or a job, with the account that its spending counts against from
-- then on. An account is a study. The studies that are named after a dataset and its models share
-- one, since `--model` changes such a name. The mock's dollars are not real, so they are kept apart.
-- It reads past the narrowing of the connection.
with own_plans as (
    select
        run_id, planned_at, study, experiment_name, dataset, provider, model, config,
        config_run_ids,
        list_position(config_run_ids, run_id) as place
    from stored.plans
    where origin is distinct from 'imported'
    -- An amended plan copies the one just before it, and only guesses the study of an old one.
    qualify lag(planned_at) over (partition by run_id order by planned_at)
        is distinct from planned_at - interval 1 microsecond
),

models as (
    select study, planned_at, model, arg_min(dataset, place) as dataset, min(place) as place
    from own_plans
    where experiment_name is distinct from study
    group by study, planned_at, model
),

unnamed as (
    select study, arg_min(dataset, place) as dataset
    from models
    group by study, planned_at
    having study = arg_min(dataset, place) || '_' || string_agg(model, '_' order by place)
    union
    select study_name(study, experiment_name, dataset, model), dataset
    from own_plans
    where study is null and experiment_name is null
),

-- A plan from format 1 has no study. It joins the first that its run, or another run of its config,
-- was planned under since. Until then the first run of its config names it.
adopted as (
    select *, arg_min(study, planned_at) over (partition by run_id) as first_study
    from own_plans
),

plannings as (
    select
        run_id, planned_at, provider, model, config,
        coalesce(
            study,
            first_study,
            arg_min(first_study, place) over by_config,
            arg_min(study_name(study, experiment_name, dataset, model), place) over by_config
        ) as study
    from adopted
    window by_config as (partition by config_run_ids)
    union all
    select job_id, planned_at, config ->> 'provider', config ->> 'model', config, study
    from stored.job_plans
)

select
    run_id,
    planned_at,
    provider,
    model,
    (config ->> '$.prices.input_per_million')::double / 1e6 as input_price,
    (config ->> '$.prices.output_per_million')::double / 1e6 as output_price,
    if(provider = 'mock', 'the mock runs of ', '') || coalesce(
        'the unnamed studies of "' || dataset || '"', 'the study "' || study || '"'
    ) as account
from plannings
left join (select study, min(dataset) as dataset from unnamed group by study) using (study);
