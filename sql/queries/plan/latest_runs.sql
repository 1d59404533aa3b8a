-- The runs of the config that was planned last, apart from archived ones.
with shown as (
    from runs where not is_archived
)

select list(run_id order by list_position(config_run_ids, run_id))
from shown
where run_id in (select unnest(arg_max(config_run_ids, planned_at)) from shown);
