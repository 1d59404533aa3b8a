-- A run's unsent requests to one model, numbered in the order of sending. Those that failed go last,
-- so that a streak of prompts that always fail does not stop every rerun at its start.
select
    row_number() over (order by state = 'failed' and not $keeps_order, place) - 1 as position,
    prompt_hash,
    repeat_idx,
    sampling_seed,
    prompt_chars
from unsent_requests
where run_id = $run_id and model_key = $model_key
order by position;
