-- One row per run and dose series or 2x2. A series lists its conditions by their `copies`.
-- A 2x2 lists them as neither change, the first, the second and both.
with doses as (
    select
        *,
        -- A trend's weights are linear in the number of doublings.
        n_doublings * (weight - min(weight) over series)
        / (max(weight) over series - min(weight) over series) as doublings
    from secondary_weights
    where kind = 'trend'
    window series as (partition by run_id, name)
),

corners as (
    select
        run_id,
        k,
        list(weight order by place) as weights,
        list(name order by place) as names
    from secondary_weights
    where kind = 'main effect'
    group by run_id, k
)

select
    run_id,
    'dose' as design,
    [name] as names,
    list(k order by doublings) as ks,
    list(round(2 ^ doublings)::integer order by doublings) as copies
from doses
group by run_id, name
union all
select run_id, '2x2', any_value(names), list(k order by weights[2], weights[1]), null
from corners
group by run_id
order by all;
