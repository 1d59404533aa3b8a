-- One row per run and default pair of conditions. `kind` is 'repetition' (k repeats a part of its
-- baseline), 'insight' or 'addition' (k adds the insight, or one other part), 'arrangement' (k
-- shows the same in another order, turn or wording), 'control' (k has a part where its baseline has
-- filler for it) or 'filler' (k has filler in place of a repeat).
-- needs: condition_roles
-- computed once: true

with roles as materialized (
    from condition_roles where k = first_k
),

compared as (
    select
        treated.run_id,
        treated,
        baseline,
        [part for part in treated.first_appearances if not list_contains(baseline.texts, part)]
            as added,
        [part for part in treated.first_appearances if list_contains(baseline.item_texts, part)]
            != baseline.item_texts as is_reordered
    from roles as treated
    inner join roles as baseline using (run_id)
),

classified as (
    select
        *,
        case
            when baseline.is_control then case
                when treated.is_control then null
                when treated.contents = baseline.contents then 'control'
                -- pad:q is a control for a repeat that has the instruction or a separator too.
                when baseline.pads_a_part and treated.item_texts = baseline.item_texts
                    and treated.turns = baseline.turns
                    and (treated.repeats = []) = (baseline.repeats = [])
                    then 'control'
            end
            when baseline.repeats != [] or not list_has_all(treated.texts, baseline.texts) then null
            when treated.repeats != []
                then if(added = [], if(treated.is_control, 'filler', 'repetition'), null)
            when treated.is_control then null
            when len(added) = 1 and not is_reordered then if(added = ['i'], 'insight', 'addition')
            -- Orders of q and i alone are baselines for their own repeats, and not compared.
            when added = [] and not treated.is_basic
                and (len(baseline.turns), not baseline.is_basic, baseline.k)
                < (len(treated.turns), true, treated.k)
                then 'arrangement'
        end as kind
    from compared
)

select
    run_id,
    baseline.k as baseline_k,
    treated.k as k,
    baseline.recipe as baseline_recipe,
    treated.recipe as recipe,
    kind,
    kind in ('repetition', 'filler') and is_reordered as changes_order,
    baseline.title as baseline_title,
    treated.title as title
from classified
where kind is not null
-- Each control gets the condition that is most like it, and any other condition such a baseline.
qualify row_number() over (
    partition by run_id, kind, if(kind = 'control', baseline.k, treated.k)
    order by
        is_reordered,
        treated.turns != baseline.turns,
        not list_has_all(treated.parts || ['sep', 'i', 'instruction'], baseline.parts),
        treated.contents != baseline.contents,
        treated.first_appearances != baseline.first_appearances,
        len(baseline.parts), baseline.k, len(treated.parts), treated.k
) = 1
