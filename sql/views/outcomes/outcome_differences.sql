-- One row per run, outcome, contrast and item that `contrasts` read, as `effects` takes them. Here
-- `contrast_id` numbers a run's tests, and `tested_id` is the contrast's own. The range of an
-- outcome's values stands in for accuracy's 0 to 1, so an unknown reply is "wrong" at the lowest
-- and "right" at the highest. One that gave no value is "doubtful".
-- needs: contrast_designs, contrasts, item_outcomes, paired_items, sample_biases
-- computed once: true

with designs as materialized (
    select
        contrast_designs.* replace (
            row_number() over (partition by run_id order by place, contrast_id)::integer
                as contrast_id
        ),
        contrast_id as tested_id, outcome_id, look, end_index, has_server_change,
        n as n_scored, is_decided
    from contrast_designs
    inner join (
        select run_id, contrast_id, look, end_index, has_server_change, n, is_decided from contrasts
    ) using (run_id, contrast_id)
    inner join run_outcomes using (run_id)
),

terms as materialized (
    select * exclude (end_index)
    from (
        select run_id, contrast_id, outcome_id, end_index, unnest(weights, recursive := true)
        from designs
    )
    inner join item_outcomes using (run_id, outcome_id, k)
    where item_index < end_index
),

seen as (
    select
        run_id,
        contrast_id,
        min(lowest) as low,
        max(highest) as high,
        -- As for a contrast, a fifth of the responses is enough to have seen a result.
        avg(older_share) >= 0.2 as is_late
    from terms
    group by all
),

own as (
    select
        run_id,
        contrast_id,
        item_index,
        if(count(mean) = count(*), net_sum(weight * mean), null) as d,
        net_sum(weight * (known_part + unknown_share * low)) as d_all_wrong,
        net_sum(weight * (known_part + unknown_share * high)) as d_all_right,
        net_sum(weight * no_value_share) as d_doubtful,
        avg(unknown_share) as unknown_share,
        avg(no_value_share) as doubtful_share
    from terms
    inner join seen using (run_id, contrast_id)
    group by run_id, contrast_id, item_index
    -- The outcome does not apply to an item that has no value under any condition.
    having min(no_value_share) < 1
),

items as (
    select
        paired.* replace (
            own.contrast_id as contrast_id,
            own.d as d,
            own.d_all_wrong as d_all_wrong,
            own.d_all_right as d_all_right,
            if(servers is null, own.d, null) as d_same_server,
            own.d_doubtful as d_doubtful,
            own.unknown_share as unknown_share,
            own.doubtful_share as doubtful_share
        )
    from own
    inner join designs using (run_id, contrast_id)
    inner join paired_items as paired
        on paired.run_id = own.run_id and paired.contrast_id = tested_id
        and paired.item_index = own.item_index
)

select
    run_id, contrast_id, tested_id, outcome_id, name, kind, baseline_k, k, baseline_recipe, recipe,
    signature, look, end_index, is_primary, n_samples, has_server_change, n_scored, is_decided,
    family_size as least_family_size,
    if(biases.run_id is null, null, 'unrepresentative sample') as withheld_for_design,
    reach * (high - low) as reach,
    -- With no margin, an outcome is never found equivalent.
    null::double as margin,
    -- McNemar's test is for an outcome that is true or false.
    is_pair and high - low = 1 as is_pair,
    is_exploratory or is_late is true as is_exploratory,
    item
from designs
left join seen using (run_id, contrast_id)
left join sample_biases as biases using (run_id)
left join items as item using (run_id, contrast_id)
order by run_id, contrast_id, item.item_index
