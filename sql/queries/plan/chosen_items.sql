-- One row per line of $items, with the ids of the problems that its texts come from.
with items as (
    select item_index, unnest(from_json(
        line,
        '{"row_index": "bigint", "skill_row_index": "bigint",
          "retrieval_score": "double", "other_row_index": "bigint",
          "insight_hash": "text", "skill_source_ids": ["text"], "retrieval_scores": ["double"],
          "other_hash": "text", "other_source_ids": ["text"]}'
    ))
    from (
        select unnest(lines) as line, unnest(range(len(lines))) as item_index
        from (select string_split($items, chr(10)) as lines)
    )
),

ids as materialized (
    select row_index, question_id from problems where dataset_checksum = $checksum
)

select
    items.*,
    $checksum as dataset_checksum,
    problem.question_id,
    coalesce(skill_source_ids[1], card.question_id) as skill_source_id,
    coalesce(other_source_ids[1], other_card.question_id) as other_source_id
from items
inner join ids as problem on items.row_index = problem.row_index
left join ids as card on items.skill_row_index = card.row_index
left join ids as other_card on items.other_row_index = other_card.row_index;
