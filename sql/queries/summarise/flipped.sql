-- A sample of the items that a pair of conditions fixed or broke, spread over runs, contrasts and
-- both directions, and the same on every call. One row per item and side, with the repeat that
-- shows the change best.
with flips as (
    select
        run_id,
        contrast_id,
        d > 0 as is_fixed,
        arg_min(item_index, md5_number(item_index::varchar), $most) as items
    from item_differences
    where d != 0 and run_id in $run_ids
    group by all
),

sampled as (
    select run_id, contrast_id, name, is_fixed, item_index, baseline_k, k as treated_k
    from flips
    inner join contrast_designs using (run_id, contrast_id)
    cross join unnest(items) with ordinality as picked (item_index, place)
    where k is not null
    order by place, contrast_id, run_id, is_fixed desc
    limit $most
)

select scores.*, contrast_id, name, is_fixed
from sampled
inner join scores using (run_id, item_index)
where k in (baseline_k, treated_k) and is_correct is not null
qualify row_number() over (
    partition by run_id, contrast_id, item_index, k
    order by is_correct != (is_fixed = (k = treated_k)), repeat_idx
) = 1
order by run_id, contrast_id, item_index, k = treated_k;
