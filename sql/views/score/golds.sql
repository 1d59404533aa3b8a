-- One row per problem that a run uses, with its gold as each built-in evaluator reads it.

with used as (
    select
        dataset_checksum, row_index, question, answer, choices, accepted_answers,
        gold_value(answer) as gold
    from stored.problems
    semi join trials using (dataset_checksum, row_index)
),

solved as (
    select
        *,
        case
            when regexp_matches(answer, '(?i)\\boxed|answer|\n') then exact_answer(answer)
        end as solution_answer
    from used
),

-- Each use of these macros is slow to bind, so all of a problem's texts go through one.
forms as (
    select
        *,
        list_transform(
            list_concat([gold], accepted_answers, choices), lambda given: normalized(given)
        ) as math_forms,
        list_transform(
            list_concat([answer, coalesce(solution_answer, answer)], accepted_answers),
            lambda given: exact_form(given)
        ) as exact_forms
    from solved
)

select
    dataset_checksum,
    row_index,
    math_forms[1] as math_gold,
    polarity(math_gold) as gold_polarity,
    exact_forms[1] as exact_gold,
    exact_forms[2] as solution_gold,
    hash(answer) as gold_hash,
    len(choices) as n_choices,
    -- Each is null where the list that it comes from is.
    math_forms[-n_choices:] as math_choices,
    math_forms[2:1 + len(accepted_answers)] as math_accepted,
    exact_forms[3:2 + len(accepted_answers)] as exact_accepted,
    has_word(math_gold) as gold_has_word,
    substring(question, -1500) as question_end,
    asks_for_form(question_end) as wants_form,
    case
        when contains(math_gold, '/')
            then regexp_matches(question, '(?i)simplif|(?:lowest|simplest) (?:terms|form)')
    end is true as wants_lowest_terms,
    -- The checker needs the question normalised only if it asks for a yes or no, or has options.
    case
        when choices is not null then ''
        when gold_polarity is not null
            or regexp_matches(question, '(?s)\bA[).:}].*\bB[).:}]|\(a\).*\(b\).*\(c\)')
            then one_spelling(without_markup(substring(coalesce(question, ''), -3000)))
        else ''
    end as context
from forms
