-- One row per item in $items and condition in $layouts, with its prompt.
with items as (
    select unnest(
        from_json(
            $items,
            '[{"item_index": "bigint", "question": "text", "insight": "text", "other": "text"}]'
        ),
        recursive := true
    )
),

layouts as (
    select unnest(from_json($layouts, '[{"k": "integer", "layout": "text"}]'), recursive := true)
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
    from items
),

padded as materialized (
    select
        * exclude (n_tokens),
        array_to_string(
            list_transform(range(n_tokens), lambda n: $filler[n % len($filler) + 1]), ' '
        ) as pad
    from counted
)

select item_index, k, format(layout, question, insight, pad, other) as prompt
from padded
cross join layouts;
