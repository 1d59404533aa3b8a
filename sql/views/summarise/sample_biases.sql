-- One row per run that took the first rows of its file without saying that it meant to, and whose
-- topics or difficulties are clearly unlike the file's: Pearson's chi-squared gives p < 0.001, and
-- a tenth of the sample would have to change to match. Format 1 stored an unset `shuffle_records`
-- as false.

with unshuffled as (
    select run_id, dataset_checksum, selection
    from runs
    where origin = 'planned'
        and n_items + coalesce((selection ->> 'no retrieval hit')::bigint, 0)
        + coalesce((selection ->> 'retrieved insight states the answer')::bigint, 0)
        + coalesce((selection ->> 'answer is a substring of the retrieved insight')::bigint, 0)
        = try_cast(config ->> 'sample_size' as bigint)
        and (config ->> 'items_from') is null
        and coalesce(config ->> 'shuffle_records', 'unset')
        in ('unset', if(truncated_replies is null, 'false', 'unset'))
),

-- A row without an insight is never drawn. Insights are long, so they are read only if one is
-- lacking.
undrawable as (
    select dataset_checksum, row_index
    from stored.problems
    semi join (from unshuffled where (selection ->> 'no insight') is not null)
        using (dataset_checksum)
    where skill_text is null
),

fields as materialized (
    select
        dataset_checksum,
        row_index,
        unnest(['topic', 'difficulty']) as field,
        unnest([coalesce(topic, ''), coalesce(difficulty, '')]) as value
    from stored.problems
    semi join unshuffled using (dataset_checksum)
    anti join undrawable using (dataset_checksum, row_index)
),

-- Each value's level is itself, but a numeric difficulty of over ten values is cut into fifths.
levels as (
    select
        dataset_checksum,
        field,
        value,
        count(*) as n_rows,
        case
            when field = 'topic' or try_cast(value as double) is null
                or count(*) over by_field <= 10 then value
            else 'fifth '
                || floor(5 * (sum(n_rows) over so_far - n_rows) / sum(n_rows) over by_field)
        end as level
    from fields
    group by dataset_checksum, field, value
    window
        by_field as (partition by dataset_checksum, field),
        so_far as (by_field order by try_cast(value as double))
),

in_file as (
    select dataset_checksum, field, level, sum(n_rows) as n_in_file from levels group by all
),

in_sample as (
    select run_id, field, level, count(*) as n_in_sample
    from (select distinct run_id, dataset_checksum, row_index from trials)
    semi join unshuffled using (run_id)
    inner join fields using (dataset_checksum, row_index)
    inner join levels using (dataset_checksum, field, value)
    group by all
),

shares as (
    select
        run_id,
        field,
        sum(n_in_sample) over by_field as n,
        sum(n_in_file) over by_field as n_rows,
        coalesce(n_in_sample, 0) / n as observed,
        n_in_file / n_rows as expected
    from unshuffled
    inner join in_file using (dataset_checksum)
    left join in_sample using (run_id, field, level)
    window by_field as (partition by run_id, field)
),

tests as (
    select
        run_id,
        field,
        count(*) - 1 as df,
        sum(abs(observed - expected)) / 2 as distance,
        -- With the correction for drawing from a finite file.
        n * sum((observed - expected) ^ 2 / expected) * (n_rows - 1) / (n_rows - n) as q,
        -- Haldane's (1937) variance, which is larger than chi-squared's where levels are rare.
        2 * df + (sum(1 / expected) - (df + 1) ^ 2 - 2 * df) / n as variance
    from shares
    where n < n_rows
    group by run_id, field, n, n_rows
    having df > 0
)

select run_id, string_agg(field, ' and ' order by field desc) as fields
from tests
where round(distance, 9) >= 0.1
    and chi_squared_deviate(q, df) > 3.09
    and (q - df) ^ 2 > 16 * variance
group by run_id
