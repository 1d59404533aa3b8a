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
create macro effects_by(field, items := 'run_items') as table
with levels as (
    select run_id, item_index, field_value(field, topic, difficulty, metadata) as value
    from query_table(items)
),

differences as (
    select
        run_id, contrast_id, name, value, reach, margin, is_pair, look, n_samples,
        has_server_change, item
    from levels
    inner join paired_items as item using (run_id, item_index)
    inner join contrasts using (run_id, contrast_id)
    inner join (select run_id, contrast_id, reach, is_pair from contrast_designs)
        using (run_id, contrast_id)
    where item_index < end_index
),

tested as (
    select *, run_id as family, 1 as least_family_size, null::varchar as withheld_for_design
    from effects('differences')
)

from verdicts_of('tested')
order by run_id, contrast_id, try_cast(value as double), value;
