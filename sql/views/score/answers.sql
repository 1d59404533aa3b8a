-- One row per response that a run uses, with the answer in it and without its text.

with shortened as (
    select
        prompt_hash, model_key, repeat_idx, fetch_id, finish_reason, completion_tokens,
        response_text, after_opening_reasoning(response_text) as rest
    from stored.responses
    semi join trials using (prompt_hash, model_key, repeat_idx)
),

visible as (
    select *, without_reasoning(rest) as text from shortened
),

statements as (
    select
        *,
        last_statement(text) as statement,
        exact_answer(text)[:5000] as exact_predicted,
        -- A reply that is the gold word for word is right, however many lines the gold has.
        case
            when starts_with(response_text, 'Final answer: ')
                then hash(substring(response_text, 15))
        end as echo_hash
    from visible
),

stated as (
    select *, stated_value(statement) as stated_answer from statements
),

extracted as materialized (
    select
        prompt_hash, model_key, repeat_idx, fetch_id, finish_reason, completion_tokens,
        exact_predicted, echo_hash,
        stated_answer is not null as is_stated,
        coalesce(stated_answer, closing_prose(text))[:5000] as math_predicted,
        case when stated_answer is null and strlen(text) <= 1000 then text end as short_reply,
        -- The stored estimate, at four characters a token, counts inline reasoning too.
        case
            when strlen(text) < strlen(response_text)
                then round(length(trim(text, e' \t\r\n')) / 4)::bigint
        end as visible_output_tokens
    from stated
),

-- Answers repeat across conditions, and normalising is the slow step.
forms as (
    select math_predicted, non_empty(normalized(math_predicted)) as math_form
    from (select distinct math_predicted from extracted)
)

select *, exact_form(exact_predicted) as exact_predicted_form
from extracted
left join forms using (math_predicted)
