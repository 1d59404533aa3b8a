-- One row per run, with the latest values of the settings that are outside its id.
-- listed: plan
-- computed once: true

with archived as (
    select run_id from archivals group by run_id having arg_max(is_archived, changed_at)
)

select
    * replace (study_name(study, experiment_name, dataset, model) as study),
    run_id in (from archived) as is_archived
from plans
qualify planned_at = max(planned_at) over (partition by run_id)
