-- The rows of `review_samples` for one sample of each run. Runs with the same items draw the same
-- ones, and with one seed a smaller sample is part of a larger one.
with drawn as (
    select run_id, item_index
    from run_items
    semi join (from item_scores where n_scored > 0) using (run_id, item_index)
    qualify row_number() over (
        partition by run_id
        order by sha256(concat($seed::bigint, ':review:', dataset_checksum, ':', row_index)), item_index
    ) <= $n_items
)

select
    run_id,
    md5(list_sort(list(item_index))::varchar) as sample_hash,
    unnest(list(item_index)) as item_index,
    $seed::bigint as seed
from drawn
group by run_id;
