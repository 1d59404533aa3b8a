-- One row per response that a run has yet to ask for, numbered in the order of sending.
with wanted as (
    select
        prompt_hash,
        model_key,
        repeat_idx,
        min((item_index << 32) + k) as place,
        any_value(sampling_seed) as sampling_seed,
        any_value(prompt_chars) as prompt_chars,
        min(row_index) as row_index
    from pending_trials
    anti join batched using (prompt_hash, model_key, repeat_idx)
    where run_id = $run_id
    group by all
),

-- These go last: a streak of prompts that always fail must not stop every rerun at its start.
given_up as (
    select distinct prompt_hash, model_key, repeat_idx, is_final
    from failures
    where is_final and not $keeps_order
)

select
    row_number() over (order by is_final nulls first, place >> 32, repeat_idx, place) as position,
    prompt_hash,
    repeat_idx,
    sampling_seed,
    prompt_chars,
    row_index
from wanted
left join given_up using (prompt_hash, model_key, repeat_idx)
order by position;
