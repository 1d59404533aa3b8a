-- One row per item in `item_texts` and condition in $ks and $layouts, with its prompt.
with items as (
    select
        item_index,
        question,
        coalesce(insight, '') as insight,
        coalesce(other, '') as other
    from item_texts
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

padded as (
    select
        * exclude (n_tokens),
        array_to_string(
            list_transform(range(n_tokens), lambda n: $filler[n % len($filler) + 1]), ' '
        ) as pad
    from counted
),

-- Not a cross join: an item's prompts, side by side, compress three times as fast.
paired as (
    select *, unnest($ks::integer[]) as k, unnest($layouts::varchar[]) as layout from padded
)

select
    item_index,
    k,
    format(layout, question, insight, pad, other) as prompt,
    length(prompt) as prompt_chars
from paired;
