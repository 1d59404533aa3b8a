-- One row per chosen item, with the texts that its prompts are made of.
with items as (
    select unnest(
        from_json(
            $items,
            '[{"item_index": "bigint", "row_index": "bigint", "skill_row_index": "bigint",
               "retrieval_score": "double", "other_row_index": "bigint"}]'
        ),
        recursive := true
    )
),

dataset as not materialized (
    select row_index, question_id, question, skill_text
    from problems
    where dataset_checksum = $checksum and row_index between $first_row and $last_row
),

texts as (
    select
        items.*,
        problem.question_id,
        card.question_id as skill_source_id,
        other_card.question_id as other_source_id,
        problem.question,
        coalesce(card.skill_text, '') as insight,
        coalesce(other_card.skill_text, '') as other
    from items
    inner join dataset as problem on items.row_index = problem.row_index
    left join dataset as card on items.skill_row_index = card.row_index
    left join dataset as other_card on items.other_row_index = other_card.row_index
),

-- Runs of letters, digits and pairs of symbols count about as a byte-pair tokenizer's tokens do.
counted as (
    select
        *,
        case
            when $has_pad
                then len(regexp_extract_all(insight, '[A-Za-z]{1,10}|\d|[^\sA-Za-z\d]{1,2}|\n'))
            else 0
        end as n_tokens
    from texts
)

select
    * exclude (n_tokens),
    array_to_string(
        list_transform(range(n_tokens), lambda n: $filler[n % len($filler) + 1]), ' '
    ) as pad
from counted
order by item_index;
