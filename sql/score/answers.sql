-- One row per response that a run uses, with the answer in it and without its text.
create view answers as
with visible as (
    select *, visible_text(response_text) as text
    from responses
    semi join (select distinct prompt_hash from trials) using (prompt_hash)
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
        * exclude (
            response_text, reasoning_text, text, statement, stated_answer, raw_usage, cost_details
        ),
        stated_answer is not null as is_stated,
        coalesce(stated_answer, closing_prose(text))[:5000] as math_predicted
    from stated
),

-- Answers repeat across conditions, and normalising is the slow step.
forms as (
    select math_predicted, non_empty(normalized(math_predicted)) as math_form
    from (select distinct math_predicted from extracted)
)

select *, exact_form(exact_predicted) as exact_predicted_form
from extracted
left join forms using (math_predicted);
