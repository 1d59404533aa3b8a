-- One row: how many rows a user's table or select has, and the sizes of the largest, in order.
-- {size} is an expression for a row's size in bytes.
select count(*) as n_rows, coalesce(max(size, $n_largest), []) as largest
from (select {size} as size from irwh_selected limit $most_rows);
