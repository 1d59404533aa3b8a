-- Incoming dataset versions that are new here. Under a name that is in use they are dated before
-- its latest version, or configs that name it would turn to other data and pay again.
with local_names as (
    select name, max(loaded_at) - interval 1 microsecond as latest_allowed
    from main.loads
    group by name
)

select arrivals.* replace (least(arrivals.loaded_at, local_names.latest_allowed) as loaded_at)
from computed.incoming_loads as arrivals
anti join main.loads using (name, dataset_checksum)
left join local_names using (name);
