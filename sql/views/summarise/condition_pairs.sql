-- One row per run and default pair of conditions. `kind` is 'repetition' (k repeats a part of its
-- baseline), 'insight' (k adds one insight to {q}) or 'control' (k has i where its baseline has
-- pad or other).
-- computed once: true

with roles as (
    from condition_roles where k = first_k
)

select
    treated.run_id,
    baseline.k as baseline_k,
    treated.k,
    baseline.recipe as baseline_recipe,
    treated.recipe,
    case
        when baseline.is_control then if(
            treated.parts = [if(part in ('pad', 'other'), 'i', part) for part in baseline.parts],
            'control',
            null
        )
        when baseline.texts != baseline.first_appearances then null
        when treated.texts != treated.first_appearances then if(
            list_sort(treated.first_appearances) = list_sort(baseline.texts), 'repetition', null
        )
        when baseline.texts = ['q'] and len(treated.texts) = 2 then 'insight'
    end as kind
from roles as treated
inner join roles as baseline using (run_id)
where kind is not null and not treated.is_control
qualify kind = 'control' or row_number() over (
    partition by treated.run_id, treated.k, kind
    order by baseline.texts != treated.first_appearances, len(baseline.parts), baseline.k
) = 1
