-- One row per trial with a response: all that an evaluator is given, but for the default verdict.

with insights as (
    select dataset_checksum, row_index as skill_row_index, skill_text as given_skill_text
    from stored.problems
    semi join (select dataset_checksum, skill_row_index as row_index from trials)
        using (dataset_checksum, row_index)
)

select
    run_id, item_index, k, repeat_idx, evaluator,
    response_text as response, reasoning_text as reasoning, finish_reason,
    answer as gold, posed_question(passage, question, choices) as question,
    topic, difficulty, metadata, passage, choices, accepted_answers,
    trials.question_id, coalesce(retrieved.skill_text, given_skill_text) as skill_text
from stored.responses
inner join trials using (prompt_hash, model_key, repeat_idx)
inner join (select run_id, evaluator from runs) using (run_id)
inner join stored.problems using (dataset_checksum, row_index)
left join insights using (dataset_checksum, skill_row_index)
left join retrieved_insights as retrieved using (insight_hash)
