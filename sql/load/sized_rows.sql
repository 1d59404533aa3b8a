-- One row per row of a user's table or select: its cells, and then their size in bytes.
-- irwh/load/relations.py fills in the lists of columns.
with spelled as (
    select {cells} from irwh_selected as selected({aliases})
),

sized as (
    select *, coalesce(list_sum([{sizes}]), 0)::bigint as size from spelled
)

select {kept}, size from sized;
