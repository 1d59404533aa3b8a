-- For each chosen item, seeded rows of $library whose insights differ from each other and from those
-- of its `ruled_out` rows. An item for which there are too few has no row.
-- The draw is from the whole library and depends on the item alone, so a larger sample keeps it.
with cards as materialized (
    select row_index, md5_number(skill_text) as text_id
    from problems
    where dataset_checksum = $library and skill_text is not null
),

pool as materialized (
    select
        text_id,
        min(row_index) as row_index,
        row_number() over (order by min(row_index)) - 1 as place
    from cards
    group by text_id
),

items as materialized (
    select unnest(
        from_json($items, '[{"row_index": "bigint", "n_cards": "bigint", "ruled_out": ["bigint"]}]'),
        max_depth := 2
    )
),

ruled_out as (
    select item_row, text_id
    from (select row_index as item_row, unnest(ruled_out) as row_index from items)
    inner join cards using (row_index)
),

-- The cards from a seeded place on, with one to spare for each that is ruled out.
tries as (
    select
        row_index as item_row,
        n_cards,
        n_pool,
        derived_seed($seed, question_id) as start,
        unnest(range(least(n_cards + len(ruled_out), n_pool))) as try
    from items
    inner join (select row_index, question_id from problems where dataset_checksum = $checksum)
        using (row_index)
    cross join (select count(*) as n_pool from pool)
)

select item_row, list(pool.row_index order by try)[:n_cards] as other_rows
from tries
inner join pool on (start + try) % n_pool = pool.place
anti join ruled_out using (item_row, text_id)
group by item_row, n_cards
having count(*) >= n_cards;
