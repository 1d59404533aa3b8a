-- The loads that a new one may take the place of, the likeliest first: those of its name, and
-- those of a file with its name and its number of rows.
from loads
where name = $name or (source = $source and n_rows + n_dropped = $size)
order by name = $name desc, loaded_at desc;
