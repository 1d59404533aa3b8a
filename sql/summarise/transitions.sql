-- One row per run, item and repeat, with its transition label: the first that fits of improved,
-- hurt, stable and mixed. An item with a missing or unjudged trial has none.
create view item_transitions as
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
left join flips using (run_id, item_index, repeat_idx);

-- One row per run and transition label, with the number of items and repeats that have it.
create view transition_counts as
with counted as (
    select run_id, transition_label as label, count(*) as n from item_transitions group by all
),

labels as (
    from unnest([
        'improved_by_repetition', 'hurt_by_repetition', 'stable_correct', 'stable_wrong', 'mixed'
    ]) with ordinality as listed (label, place)
)

select runs.run_id, labels.label, coalesce(counted.n, 0) as n
from runs
cross join labels
left join counted on counted.run_id = runs.run_id and counted.label = labels.label
order by runs.run_id, labels.place;

-- One row per run, item and repeat: its conditions side by side, its transition label, and
-- `best_k`, the correct condition with the fewest output tokens.
create view per_item_summary as
with gathered as (
    select
        run_id,
        item_index,
        repeat_idx,
        list_sort(list(struct_pack(
            k, is_correct, total_tokens, completion_tokens, reasoning_tokens,
            visible_output_tokens, cost
        ))) as cells,
        [cell.k for cell in cells] as ks,
        arg_min(k, (completion_tokens, k)) filter (where is_correct) as best_k
    from scores
    group by run_id, item_index, repeat_idx
),

cards as (
    select dataset_checksum, row_index, left(sha256(skill_text), 16) as skill_text_hash
    from problems
)

select
    run_id,
    item_index,
    items.question_id,
    repeat_idx,
    items.topic,
    items.difficulty,
    items.answer as gold_answer,
    items.skill_source_id,
    cards.skill_text_hash,
    map(ks, [cell.is_correct for cell in cells]) as correct_by_k,
    map(ks, [cell.total_tokens for cell in cells]) as total_tokens_by_k,
    map(ks, [cell.completion_tokens for cell in cells]) as output_tokens_by_k,
    map(ks, [cell.reasoning_tokens for cell in cells]) as reasoning_tokens_by_k,
    map(ks, [cell.visible_output_tokens for cell in cells]) as visible_output_tokens_by_k,
    map(ks, [cell.cost for cell in cells]) as cost_by_k,
    correct_by_k[0] as baseline_correct,
    correct_by_k[1] as k1_correct,
    transition_label,
    improved_by_repetition,
    hurt_by_repetition,
    best_k
from gathered
inner join item_transitions using (run_id, item_index, repeat_idx)
inner join run_items as items using (run_id, item_index)
left join cards
    on cards.dataset_checksum = items.dataset_checksum and cards.row_index = items.skill_row_index;
