-- One row per use of a request by a run, with its place in that run's order of sending. Trials are
-- the only source of requests; another would be a further branch of a union.

select
    prompt_hash,
    model_key,
    repeat_idx,
    run_id,
    {item_index: item_index, repeat_idx: repeat_idx, k: k} as place,
    sampling_seed,
    prompt_chars
from trials
