-- For each new file: its rows whose key is in an earlier file or row, and those of them that came
-- from another source than the row that stays. Python fills in the braces.

with suspects as (
{suspects}
),

new as materialized (
    select {key}, {source} as source, file_index::bigint as file, file_row_number as row
    from {new}
    semi join suspects on hash({key}) = key_hash
),

with_earlier as materialized (
    from new
    union all
    select {key}, {source}, -1, -1 {earlier} semi join new using ({key})
),

contested as (
    select
        {key},
        min((file, row)) as first_place,
        arg_min_null(source, (file, row)) as first_source
    from with_earlier
    semi join (select {key} from with_earlier group by all having count(*) > 1) using ({key})
    group by all
)

select file, list(row), list(row) filter (where source is distinct from first_source)
from new
inner join contested using ({key})
where (file, row) != first_place
group by file;
