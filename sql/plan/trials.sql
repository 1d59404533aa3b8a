-- One row per item, condition and repeat of the run that is being planned.
select
    $run_id as run_id,
    hashes.item_index,
    stimuli.question_id,
    hashes.k,
    layouts.recipe,
    draws.repeat_idx,
    hashes.prompt_hash,
    hashes.prompt_chars,
    $model_key as model_key,
    $checksum as dataset_checksum,
    stimuli.row_index,
    stimuli.skill_row_index,
    stimuli.skill_source_id,
    stimuli.retrieval_score,
    if(list_contains(layouts.parts, 'other'), stimuli.other_source_id, null) as other_source_id,
    $seed as seed,
    derived_seed($sampling_seed::bigint, draws.repeat_idx) as sampling_seed
from planning.hashes
inner join planning.stimuli on hashes.item_index = stimuli.item_index
inner join planning.layouts on hashes.k = layouts.k
cross join range($repeats) as draws (repeat_idx)
order by hashes.item_index, draws.repeat_idx, hashes.k;
