-- One row per run, item and condition that can enter a paired test. A sequential run uses its
-- longest fully scored prefix, as short answers come back first. Other runs leave out a condition
-- with an unjudged answer, as only the hard answers wait.
-- needs: item_scores
-- computed once: true

with items as materialized (
    from item_scores
),

gaps as (
    select run_id, k, min(item_index) as gap, sum(n_unjudged) > 0 as is_waiting
    from items
    where n_scored < n_trials
    group by all
),

ends as (
    select
        run_id,
        k,
        case
            when stop_when_decided then min(gap) over (partition by run_id)
            when is_waiting then 0
        end as end_index
    from conditions
    inner join runs using (run_id)
    left join gaps using (run_id, k)
)

select items.*
from items
inner join ends using (run_id, k)
where n_scored > 0 and (item_index < end_index) is not false
