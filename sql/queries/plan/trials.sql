-- One row per item, condition and repeat of the run that is being planned.
select
    $run_id as run_id,
    item_index,
    question_id,
    k,
    recipe,
    repeat_idx,
    prompt_hash,
    prompt_chars,
    $model_key as model_key,
    dataset_checksum,
    row_index,
    skill_row_index,
    skill_source_id,
    retrieval_score,
    if(has_other, other_source_id, null) as other_source_id,
    $seed as seed,
    derived_seed($sampling_seed::bigint, repeat_idx) as sampling_seed,
    insight_hash,
    skill_source_ids,
    retrieval_scores,
    if(has_other, other_source_ids, null) as other_source_ids
from computed.rendered
inner join computed.chosen_items using (item_index)
inner join (
    select unnest($ks) as k, unnest($recipes) as recipe, unnest($has_other) as has_other
) using (k)
cross join range($repeats) as draws (repeat_idx)
order by item_index, repeat_idx, k;
