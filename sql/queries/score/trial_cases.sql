-- The rows of `trial_cases`. Labels are stored under this hash, so its recipe cannot change.
with problem_hashes as materialized (
    select
        dataset_checksum,
        row_index,
        concat(
            md5(posed_question(passage, question, choices)),
            md5(answer),
            array_to_string([md5(accepted) for accepted in accepted_answers], '')
        ) as problem_hash
    from stored.problems
    semi join trials using (dataset_checksum, row_index)
),

reply_hashes as materialized (
    select prompt_hash, model_key, repeat_idx, fetch_id, md5(response_text) as reply_hash
    from stored.responses
    semi join trials using (prompt_hash, model_key, repeat_idx)
)

select
    run_id, item_index, k, repeat_idx,
    coalesce(fetch_id, '') as fetch_id,
    md5(problem_hash || reply_hash) as case_hash
from trials
inner join problem_hashes using (dataset_checksum, row_index)
inner join reply_hashes using (prompt_hash, model_key, repeat_idx);
