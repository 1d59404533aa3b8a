-- One row per study: the runs of one config, as they were last planned. Archived runs are left out.
-- listed: plan

select
    name as study,
    list(run_id order by place) as run_ids,
    list_sort(list(distinct label)) as labels,
    list_sort(list(distinct dataset)) as datasets,
    max(named_runs.planned_at) as planned_at
from named_runs
inner join runs using (run_id)
where kind = 'study'
group by name
order by planned_at, study
