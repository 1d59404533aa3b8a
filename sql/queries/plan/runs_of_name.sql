-- What a name means as a study's and as an experiment's, the one planned last first.
select kind, list(run_id order by place) as run_ids
from named_runs
where name = ?
group by kind
order by max(planned_at) desc, kind desc;
