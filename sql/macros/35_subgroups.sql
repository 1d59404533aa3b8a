-- An item's topic, difficulty, or metadata under a key, which is a.b for a nested one.
create macro field_value(field, topic, difficulty, metadata) as case field
    when 'topic' then topic
    when 'difficulty' then difficulty
    else coalesce(
        metadata ->> ('/' || replace(replace(field, '~', '~0'), '/', '~1')),
        metadata ->> ('/' || replace(field, '.', '/'))
    )
end;

-- One row per run, contrast and value of `field`. Each run's rows are one family.
-- Example: from effects_by('topic')
-- Naming a source in an argument puts off binding a table macro until it is used.
create macro effects_by(field, items := 'run_items') as table
with levels as (
    select run_id, item_index, field_value(field, topic, difficulty, metadata) as value
    from query_table(items)
),

differences as (
    select
        run_id, contrast_id, name, value, reach, margin, is_binary, is_sequential, d,
        run_id as family,
        false as is_early
    from levels
    inner join item_differences using (run_id, item_index)
    inner join contrast_designs using (run_id, contrast_id)
),

tests as (
    from effects('differences')
)

from holm('tests')
order by run_id, contrast_id, try_cast(value as double), value;
