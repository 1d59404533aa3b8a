-- One row per run, with the latest values of the settings that are outside its id.
create view runs as
select *
from plans
qualify planned_at = max(planned_at) over (partition by run_id);
