-- One row per contrast of a sequential run that is decided, with the last item of the shortest
-- prefix that decides it. Later items cannot undo that.
-- needs: contrast_designs, item_differences

with bets as (
    select run_id, contrast_id, reach, side, stake, m, n_contrasts
    from (
        select *, count(*) over (partition by run_id) as n_contrasts
        from contrast_designs
        where is_sequential
    )
    cross join (values (1), (-1)) as sides (side)
    cross join unnest(stakes()) as staked (stake)
    cross join unnest([0, -least(margin / reach, 0.99)]) as means (m)
),

capitals as (
    select
        *,
        sum(log_gain(side * d / reach, m, stake)) over (
            partition by run_id, contrast_id, side, stake, m
            order by item_index rows unbounded preceding
        ) as log_capital
    from bets
    inner join item_differences using (run_id, contrast_id)
),

evidence as (
    select
        run_id, contrast_id, item_index, side, m,
        avg(capital(log_capital)) * alpha() / n_contrasts as strength
    from capitals
    group by run_id, contrast_id, item_index, side, m, n_contrasts
),

deciding as (
    select run_id, contrast_id, item_index
    from evidence
    group by all
    having max(strength) filter (where m = 0) > 2 or min(strength) filter (where m < 0) > 1
)

select run_id, contrast_id, min(item_index) as decided_at_item
from deciding
group by all
