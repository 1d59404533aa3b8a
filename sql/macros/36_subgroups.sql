-- An item's topic, difficulty, retrieval score, or metadata under a key, which is a.b for a nested
-- one.
create macro field_value(field, item) as case field
    when 'topic' then item.topic
    when 'difficulty' then item.difficulty
    else coalesce(
        if(field = 'retrieval_score', item.retrieval_score::varchar, null),
        metadata_value(field, item.metadata)
    )
end;

-- A number with more values than this in a run is cut into bins of about as many items each.
create macro most_unbinned() as 10;
create macro n_bins() as 5;

-- One row per run and item, with its `value` of a field, and the `place` of that among the run's.
create macro item_groups(field, items) as table
with written as (
    select
        run_id,
        item_index,
        field_value(field, item) as text,
        if(isfinite(try_cast(text as double)), try_cast(text as double), null) as number
    from query_table(items) as item
),

binned as (
    select
        *,
        count(distinct number) over by_run > most_unbinned()
        and count(number) over by_run = count(text) over by_run as is_binned,
        -- By the middle rank, so that equal numbers share a bin.
        case when is_binned and number is not null then floor(
            n_bins() * (rank() over (by_run order by number) - 1 + count(*) over by_number / 2)
            / count(number) over by_run
        ) end as bin
    from written
    window by_run as (partition by run_id), by_number as (partition by run_id, number)
),

ranges as (
    select
        *,
        min(number) over (partition by run_id, bin) as low,
        max(number) over (partition by run_id, bin) as high
    from binned
)

select
    run_id,
    item_index,
    case
        when bin is null then text
        when low = high then format('{:.10g}', low)
        when high - low < 1e-4 * abs(high) then format('{} to {}', low, high)
        else format('{:g} to {:g}', low, high)
    end as value,
    dense_rank() over (partition by run_id order by coalesce(bin, number), value) as place
from ranges;

-- One row per run, contrast and value of `field`: a field of the items, or else a factor, 'dataset'
-- or 'model', of which a run has one value. Each run's rows are one family.
-- Example: from effects_by('topic')
-- needs: contrasts
create macro effects_by(field, items := 'run_items') as table
with levels as (
    select
        run_id,
        item_index,
        place,
        case
            when count(value) over () > 0 then value
            else coalesce(
                [own.level for own in factors if own.factor = field][1],
                case field when 'dataset' then dataset when 'model' then label end
            )
        end as value
    from item_groups(field, items)
    inner join runs using (run_id)
),

differences as (
    select
        run_id, contrast_id, name, value, place, label, dataset, reach, margin, is_pair, look,
        n_samples, has_server_change, item
    from levels
    inner join paired_items as item using (run_id, item_index)
    inner join contrasts using (run_id, contrast_id)
    inner join (select run_id, contrast_id, reach, is_pair from contrast_designs)
        using (run_id, contrast_id)
    where item_index < end_index and is_primary is not null
),

tested as (
    select *, run_id as family, 1 as least_family_size, null::varchar as withheld_for_design
    from effects('differences')
)

select * exclude (place) from verdicts_of('tested')
order by run_id, contrast_id, place;

-- One row per contrast of these runs, or of all: does its effect differ between the items' values
-- of `field`? Items with no value are left out. All rows are one family.
-- Example: select label, name, p_holm, verdict from group_tests('topic')
-- needs: contrasts
create macro group_tests(field, run_ids := null::varchar[], source := 'contrasts') as table
with contrasts_tested as materialized (
    select
        row_number() over (order by run_id, contrast_id) as test_id,
        run_id, contrast_id, name, label, dataset, look, end_index, n_samples, has_server_change,
        0 as family, 1 as least_family_size, null::varchar as withheld_for_design
    from query_table(source)
    where list_contains(run_ids, run_id) is not false and is_primary is not null
),

grouped_items as materialized (
    select test_id, {place: place, name: value} as level, item_index as item_key, item
    from item_groups(field, 'run_items')
    inner join paired_items as item using (run_id, item_index)
    inner join contrasts_tested using (run_id, contrast_id)
    where item_index < end_index and value is not null
)

select * exclude (end_index) from level_verdicts('contrasts_tested', 'grouped_items')
order by run_id, contrast_id;
