-- One row per table and view, with what it holds.
create view descriptions as
select view_name as name, comment as description
from duckdb_views()
where comment like 'One row%' and not internal
order by name;
