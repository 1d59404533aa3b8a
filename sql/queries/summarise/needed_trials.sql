-- What a sequential run still needs from item $first_item on: the end of the first look that lacks
-- a needed response, and the needed conditions. Those are the ones that an undecided contrast uses.
-- One that no contrast uses is fetched until all are decided. The end is null if nothing is needed.
with uses as (
    select unnest(weights).k as first_k, is_decided
    from contrast_designs
    inner join contrasts using (run_id, contrast_id)
    where run_id = $run_id
),

needed as (
    select k
    from condition_roles
    left join uses using (first_k)
    where run_id = $run_id
    group by k
    having not coalesce(bool_and(is_decided), (select bool_and(is_decided) from uses), false)
),

gap as (
    select min(item_index) as item_index
    from scores
    semi join needed using (k)
    where run_id = $run_id and outcome in ('pending', 'failed') and item_index >= $first_item
)

select
    look_end(item_index * planned_looks() // n_items + 1, n_items) as end_item,
    (select list(k order by k) from needed) as ks,
    (select bool_or(is_decided) from uses) is true as has_decision
from gap
cross join runs
where run_id = $run_id;
