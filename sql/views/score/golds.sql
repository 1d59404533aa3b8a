-- One row per problem that a run uses, with its gold as each built-in evaluator reads it.

with used as (
    select
        dataset_checksum, row_index, question, answer, choices, accepted_answers,
        gold_value(answer) as gold
    from stored.problems
    semi join trials using (dataset_checksum, row_index)
),

forms as (
    select
        *,
        normalized(gold) as math_gold,
        case
            when regexp_matches(answer, '(?i)\\boxed|answer|\n') then exact_answer(answer)
        end as solution_answer
    from used
)

select
    dataset_checksum,
    row_index,
    math_gold,
    polarity(math_gold) as gold_polarity,
    exact_form(answer) as exact_gold,
    exact_form(coalesce(solution_answer, answer)) as solution_gold,
    hash(answer) as gold_hash,
    len(choices) as n_choices,
    list_transform(choices, lambda choice: normalized(choice)) as math_choices,
    list_transform(accepted_answers, lambda other: normalized(other)) as math_accepted,
    list_transform(accepted_answers, lambda other: exact_form(other)) as exact_accepted,
    -- The checker needs the question only if it asks for a yes or no, or has options in its text.
    case
        when choices is not null then ''
        when gold_polarity is not null
            or regexp_matches(question, '(?s)\bA[).:}].*\bB[).:}]|\(a\).*\(b\).*\(c\)')
            then one_spelling(without_markup(substring(coalesce(question, ''), -3000)))
        else ''
    end as context
from forms
