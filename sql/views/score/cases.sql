-- One row per trial with a response: all that an evaluator is given.

select
    run_id, item_index, k, repeat_idx, evaluator,
    response_text as response, reasoning_text as reasoning, finish_reason,
    answer as gold, posed_question(passage, question, choices) as question,
    topic, difficulty, metadata, passage, choices, accepted_answers
from stored.responses
inner join trials using (prompt_hash, model_key, repeat_idx)
inner join (select run_id, evaluator from runs) using (run_id)
inner join stored.problems using (dataset_checksum, row_index)
