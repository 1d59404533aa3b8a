-- The settings of some runs. A run is left out if one of its names has since been given to another.
with names as (
    select run_id, list(kind || ':' || name) as names from named_runs group by run_id
)

select run_id, config_sha256, evaluator, config_run_ids, study
from runs
left join names using (run_id)
where run_id in (select unnest(?::varchar[]))
    and (is_archived or list_has_all(names, ['study:' || study, 'experiment:' || experiment_name]));
