-- How a text that a part shows is spread over a dataset and over the chosen $rows. A text leaks if
-- it is the gold, or states a gold of several characters that the question does not hold.
with texts as (
    select
        row_index,
        question_id,
        lower(nullif(trim($text), '')) as shown,
        lower(answer) as answer,
        lower(trim(gold_value(gold_text(problems.answer, choices)), ' $.')) as gold,
        lower(concat_ws(' ', passage, question)) as asked
    from problems
    where dataset_checksum = $checksum
),

checked as (
    select
        question_id,
        row_index,
        shown is not null as is_present,
        not is_present and row_index in (select unnest($rows::bigint[])) as is_missing,
        case
            -- The regex is compiled for each row, so the cheap test must come first.
            when length(gold) > 1 and contains(shown, gold)
                then has_token(shown, gold) and not has_token(asked, gold)
        end as is_stating,
        is_stating or shown in (answer, gold) as is_leaking
    from texts
)

select
    count(*) filter (where is_present) as n_in_dataset,
    count(*) filter (where is_missing) as n_missing,
    arg_min(question_id, row_index) filter (where is_missing) as lacking_id,
    count(*) filter (where is_stating) as n_stating,
    count(*) filter (where is_leaking) as n_leaking
from checked;
