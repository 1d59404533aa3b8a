-- One row per dataset name and version. A name alone means its `is_latest` version.
-- listed: load

select
    name,
    dataset_checksum as checksum,
    source,
    n_rows,
    n_with_insight,
    n_dropped,
    dropped,
    fields,
    reading,
    revision,
    loaded_at,
    loaded_at = max(loaded_at) over (partition by name) as is_latest
from loads
qualify loaded_at = max(loaded_at) over (partition by name, dataset_checksum)
