-- One row per run, item and repeat, with its transition label: the first that fits of improved,
-- hurt, stable and mixed. An item with a missing or unjudged trial has none.
-- needs: condition_pairs, scores
-- computed once: true

with flips as (
    select
        pairs.run_id,
        treated.item_index,
        treated.repeat_idx,
        bool_or(treated.is_correct) as is_improved,
        bool_or(baseline.is_correct) as is_hurt
    from condition_pairs as pairs
    inner join scores as treated using (run_id, k)
    inner join scores as baseline
        on baseline.run_id = pairs.run_id
        and baseline.k = pairs.baseline_k
        and baseline.item_index = treated.item_index
        and baseline.repeat_idx = treated.repeat_idx
    where pairs.kind = 'repetition' and treated.is_correct != baseline.is_correct
    group by all
),

items as (
    select
        run_id,
        item_index,
        repeat_idx,
        count(is_correct) = count(*) as is_whole,
        avg(is_correct::int) as share
    from scores
    group by all
)

select
    run_id,
    item_index,
    repeat_idx,
    case
        when not is_whole then null
        when is_improved then 'improved_by_repetition'
        when is_hurt then 'hurt_by_repetition'
        when share = 1 then 'stable_correct'
        when share = 0 then 'stable_wrong'
        else 'mixed'
    end as transition_label,
    if(is_whole, is_improved is true, null) as improved_by_repetition,
    if(is_whole, is_hurt is true, null) as hurt_by_repetition
from items
left join flips using (run_id, item_index, repeat_idx)
