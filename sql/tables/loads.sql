-- One row per loading of a dataset under a name. `datasets` shows the versions.
create table loads (
    name varchar,
    dataset_checksum varchar,  -- SHA-256 of the loaded content: the dataset's version
    source varchar,  -- the file's name, or what else the rows came from
    source_key varchar,  -- hash of the file's bytes and the load options; a match skips the load
    n_rows bigint,
    n_with_insight bigint,
    n_dropped bigint,
    dropped json,  -- {cause: rows}
    fields json,  -- {field: the column taken for it}
    loaded_at timestamp,  -- UTC, like every time in the warehouse
    reading json,  -- unused columns, notes and warnings, and the seed of any shuffle
    revision varchar,  -- the commit on Hugging Face that it was downloaded from
    primary key (name, dataset_checksum, loaded_at)
);

-- In a study:
from stored.loads
semi join (
    select
        unnest([dataset, library]) as name,
        unnest([dataset_checksum, library_checksum]) as dataset_checksum
    from runs
) using (name, dataset_checksum)
