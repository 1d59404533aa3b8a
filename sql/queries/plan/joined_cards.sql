-- One row per item in $items: the insights of its `card_rows` in a library, in order, as one text.
with items as (
    select unnest(
        from_json($items, '[{"row_index": "bigint", "card_rows": ["bigint"]}]'), max_depth := 2
    )
),

ranks as (
    select row_index, unnest(card_rows) as card_row, generate_subscripts(card_rows, 1) as rank
    from items
),

joined as (
    select ranks.row_index, string_agg(skill_text, e'\n\n' order by rank) as skill_text
    from ranks
    inner join problems on problems.row_index = card_row and dataset_checksum = $checksum
    group by ranks.row_index
)

select row_index, sha256(skill_text) as insight_hash, skill_text from joined;
