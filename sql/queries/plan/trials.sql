-- One row per item, condition and repeat of the run that is being planned.

-- What all rows share is added after the sort, which would copy it for each of them.
with sorted as (
    select
        item_index,
        question_id,
        k,
        repeat_idx::integer as repeat_idx,
        prompt_hash,
        prompt_chars,
        row_index,
        skill_row_index,
        skill_source_id,
        retrieval_score,
        if(has_other, other_source_id, null) as other_source_id,
        insight_hash,
        skill_source_ids,
        retrieval_scores,
        if(has_other, other_source_ids, null) as other_source_ids
    from computed.rendered
    inner join computed.chosen_items using (item_index)
    inner join (select unnest($ks) as k, unnest($has_other) as has_other) using (k)
    cross join range($repeats) as draws (repeat_idx)
    order by item_index, repeat_idx, k
)

select
    *,
    $run_id as run_id,
    $recipes[list_position($ks, k)] as recipe,
    $model_key as model_key,
    $checksum as dataset_checksum,
    $seed::bigint as seed,
    derived_seed($sampling_seed::bigint, repeat_idx) as sampling_seed
from sorted;
