-- The other runs of the open runs' studies that a report leaves out, and why. It reads past the
-- narrowing of the connection, and no verdict depends on it.
with others as (
    select
        run_id,
        arg_max(study_name(study, experiment_name, dataset, model), planned_at) as study,
        arg_max(label, planned_at) as label,
        max(planned_at) as planned_at
    from stored.plans
    anti join runs using (run_id)
    group by run_id
),

archived as (
    select run_id from stored.archivals group by run_id having arg_max(is_archived, changed_at)
)

select
    others.run_id,
    case
        when count(archived.run_id) > 0 then 'archived'
        when bool_or(runs.label = others.label and runs.planned_at > others.planned_at)
            then 'superseded'
        else 'not named'
    end as reason
from others
left join archived using (run_id)
inner join runs on runs.study = others.study
group by others.run_id
order by reason, others.run_id;
