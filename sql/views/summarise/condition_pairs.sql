-- One row per run and default pair of conditions. `kind` is 'repetition' (k repeats a part of its
-- baseline), 'insight' (k adds one insight to {q}), 'control' (k has i where its baseline has pad
-- or other) or 'filler' (k has pad or other in place of a repeat of its baseline's insight).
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
        when baseline.is_control
            then if(treated.parts = baseline.imitated_parts, 'control', null)
        when baseline.texts != baseline.first_appearances then null
        when treated.texts != treated.first_appearances then case
            when list_sort(treated.first_appearances) != list_sort(baseline.texts) then null
            when treated.is_control then 'filler'
            else 'repetition'
        end
        when baseline.texts = ['q'] and len(treated.texts) = 2 and not treated.is_control
            then 'insight'
    end as kind,
    kind in ('repetition', 'filler') and baseline.texts != treated.first_appearances
        as changes_order
from roles as treated
inner join roles as baseline using (run_id)
where kind is not null
qualify kind = 'control' or row_number() over (
    partition by treated.run_id, treated.k, kind
    order by changes_order, len(baseline.parts), baseline.k
) = 1
