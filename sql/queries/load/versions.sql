-- One row per loaded version of a dataset, as `irwh datasets` lists it.
select
    name,
    if(is_latest, 'loaded', 'older version') as state,
    checksum[:12] as version,
    n_rows,
    n_with_insight,
    n_dropped,
    source
from datasets
order by name, loaded_at desc;
