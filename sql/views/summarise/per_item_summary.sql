-- One row per run, item and repeat: its conditions side by side, its transition label, and
-- `best_k`, the correct condition with the fewest output tokens.
-- needs: item_transitions, run_items, scores
-- listed: summarise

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
    coalesce(items.insight_hash[:16], cards.skill_text_hash) as skill_text_hash,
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
    best_k,
    label,
    dataset
from gathered
inner join run_labels using (run_id)
inner join item_transitions using (run_id, item_index, repeat_idx)
inner join run_items as items using (run_id, item_index)
left join cards
    on cards.dataset_checksum = items.dataset_checksum and cards.row_index = items.skill_row_index
