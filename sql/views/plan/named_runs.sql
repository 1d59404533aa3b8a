-- One row per name of a study or an experiment, and run that it means. For each model, a name means
-- the runs of the config that was planned last under it, apart from archived ones.

with names as (
    select
        unnest(['study', 'experiment']) as kind,
        unnest([study_name(study, experiment_name, dataset, model), experiment_name]) as name,
        run_id,
        label,
        config_run_ids,
        planned_at
    from plans
    semi join (from runs where not is_archived) using (run_id)
),

latest as (
    select
        *,
        arg_max(config_run_ids, planned_at) over by_model as run_ids,
        min(planned_at) over by_model as first_planned_at
    from names
    where name is not null
    window by_model as (partition by kind, name, label)
)

select
    kind,
    name,
    run_id,
    row_number() over (
        partition by kind, name order by min(first_planned_at), min(list_position(run_ids, run_id))
    ) as place,
    max(planned_at) as planned_at
from latest
where list_contains(run_ids, run_id)
group by kind, name, run_id
