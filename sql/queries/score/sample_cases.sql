-- A few rows with the columns of `cases`, on which a user's evaluator is tried.
select
    '' as run_id, row_index as item_index, 0 as k, 0 as repeat_idx,
    'Final answer: ' || answer as response, null::varchar as reasoning, 'stop' as finish_reason,
    answer as gold, posed_question(passage, question, choices) as question,
    topic, difficulty, metadata, passage, choices, accepted_answers, question_id, skill_text,
    true as default_is_correct, false as default_is_doubtful
from problems
limit 20;
