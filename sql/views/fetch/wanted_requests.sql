-- One row per wish for a response: the request, the run that wants it, and its place in that run's
-- order of sending. Trials are the only source; another would be a further branch of a union.

select
    prompt_hash,
    model_key,
    repeat_idx,
    run_id,
    {item_index: item_index, repeat_idx: repeat_idx, k: k} as place,
    sampling_seed,
    prompt_chars
from trials
