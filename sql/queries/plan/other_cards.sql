-- For each chosen item, a seeded insight that is neither its own nor the one that it is given.
-- The draw is from the whole dataset and depends on the item alone, so a larger sample keeps it.
with cards as (
    select row_index, question_id, md5_number(skill_text) as text_id
    from problems
    where dataset_checksum = $checksum
),

pool as (
    select
        text_id,
        min(row_index) as row_index,
        row_number() over (order by min(row_index)) - 1 as place
    from cards
    where text_id is not null
    group by text_id
),

items as (
    select unnest(
        from_json($items, '[{"row_index": "bigint", "skill_row_index": "bigint"}]'),
        recursive := true
    )
),

-- At most two cards are ruled out, so one of three in a row will do.
draws as (
    select
        items.row_index,
        [own.text_id, given.text_id] as ruled_out,
        tries.n as try,
        (derived_seed($seed, own.question_id) + tries.n) % (select count(*) from pool) as place
    from items
    inner join cards as own on items.row_index = own.row_index
    inner join cards as given on items.skill_row_index = given.row_index
    cross join range(3) as tries (n)
)

select draws.row_index, arg_min(pool.row_index, draws.try) as other_row_index
from draws
inner join pool on draws.place = pool.place
where not list_contains(draws.ruled_out, pool.text_id)
group by draws.row_index;
