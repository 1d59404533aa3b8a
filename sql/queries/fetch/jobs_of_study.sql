-- The jobs that count against the studies of the open runs, whether or not they serve those runs.
select coalesce(list(distinct job_id), [])
from stored.job_plans
where study in (select study from runs);
