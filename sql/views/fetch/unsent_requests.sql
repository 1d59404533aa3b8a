-- One row per run or job, and request that a fetch or a new batch file would send for it. An
-- imported run has no prompts, so it sends nothing.

select
    run_id,
    prompt_hash,
    model_key,
    repeat_idx,
    state,
    min(place) as place,
    any_value(sampling_seed) as sampling_seed,
    any_value(prompt_chars) as prompt_chars
from wanted_requests
inner join missing_requests using (prompt_hash, model_key, repeat_idx)
where state != 'batched'
    and run_id in (
        select run_id from runs where origin = 'planned' union all select job_id from job_plans
    )
group by all
