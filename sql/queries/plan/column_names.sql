-- The names of a dataset's metadata columns.
select coalesce(list(distinct name), [])
from (select unnest(json_keys(metadata)) as name from problems where dataset_checksum = ?);
