-- The distinct cases that a judge is asked about: those that the rules doubt and no person has
-- decided. `prompt_hash` and so on are the keys of the texts, and `position` follows the order in
-- which they were stored. `judge_prompt_hash` is set if this job has the judge's verdict already.
with doubtful as (
    select distinct on (case_hash)
        case_hash, dataset_checksum, row_index, prompt_hash, model_key, repeat_idx,
        run_id, item_index, k
    from reviewable_trials
    where rule_is_doubtful and graded_by != 'person'
    order by case_hash, run_id, item_index, repeat_idx, k
),

requested as (
    select prompt_hash
    from job_requests
    semi join (
        from jobs
        where purpose = 'judge' and study = $study and model_key = $model_key and run_ids = $run_ids
    ) using (job_id)
),

decided as (
    select case_hash, any_value(judge_prompt_hash) as judge_prompt_hash
    from stored.labels
    where judge_model_key = $model_key and judge_prompt_hash in (from requested)
    group by case_hash
)

select
    *,
    row_number() over (
        partition by judge_prompt_hash is null order by run_id, item_index, repeat_idx, k
    ) - 1 as position
from doubtful
left join decided using (case_hash);
