-- One row per problem in $asked, with the visible text of the reply to its prompt, and its `state`.
-- Only a card in the state 'kept' becomes an insight.
with asked as materialized (
    select unnest(
        from_json($asked, '[{"row_index": "bigint", "prompt_hash": "text"}]'), max_depth := 2
    )
),

replies as materialized (
    select
        prompt_hash,
        visible_text(response_text).regexp_replace(end_token(), '', 'g').trim(e' \t\r\n')
            as skill_text,
        was_cut_off(finish_reason, completion_tokens, $max_tokens, $cut_off_reasons) as is_cut_off
    from stored.responses
    semi join asked using (prompt_hash)
    where model_key = $model_key and repeat_idx = 0
),

cards as materialized (
    select
        dataset_checksum, row_index, question_id, passage, question, choices, answer,
        accepted_answers, prompt_hash, replies.skill_text, is_cut_off, null as insight_hash
    from problems
    inner join asked using (row_index)
    left join replies using (prompt_hash)
    where dataset_checksum = $checksum
),

-- The writer saw the solution, so a sum that comes to the answer is no accident, even if the
-- answer is one digit or is in the question too.
worked as (
    select
        row_index,
        regexp_replace(skill_text, '\s*=[\s$*]*', ' = ', 'g') as text,
        ' = ' || trim(gold_value(gold_text(answer, choices)), ' $.') as result
    from cards
    where contains(skill_text, '=')
),

leaks as (
    select row_index from plainly_stated_answers('cards')
    union
    select row_index from stated_answers('cards')
    union
    -- The regex is compiled for each row, so the cheap test must come first.
    select row_index from worked
    where case when contains(text, result) then has_token(text, result[2:]) end
),

missing as (
    select prompt_hash, state as request_state, error.kind
    from missing_requests
    where model_key = $model_key and repeat_idx = 0
)

select
    row_index,
    question_id,
    skill_text,
    case
        when prompt_hash is null then 'no attempt'
        when is_cut_off then 'cut off'
        when not regexp_matches(skill_text, '[\pL\pN]') then 'empty'
        when row_index in (from leaks) then 'states the answer'
        when skill_text is not null then 'kept'
        when request_state = 'failed' then if(kind = 'blank', 'empty', 'failed')
        else 'pending'
    end as state
from cards
left join missing using (prompt_hash);
