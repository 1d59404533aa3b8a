-- `paired_items` for the outcomes, with the `test_id` of `outcome_designs` as `contrast_id`. An unknown
-- reply is "wrong" at the lowest value seen and "right" at the highest, and one for which the
-- outcome gave no value is "doubtful".
-- needs: item_outcomes, outcome_designs, paired_items
-- computed once: true

with terms as (
    select * exclude (weights), unnest(weights, recursive := true) from outcome_designs
),

own as (
    select
        run_id,
        contrast_id,
        test_id,
        item_index,
        if(count(mean) = count(*), net_sum(weight * mean), null) as d,
        net_sum(weight * (known_part + unknown_share * low)) as d_all_wrong,
        net_sum(weight * (known_part + unknown_share * high)) as d_all_right,
        net_sum(weight * no_value_share) as d_doubtful,
        avg(unknown_share) as unknown_share,
        avg(no_value_share) as doubtful_share
    from terms
    inner join item_outcomes using (run_id, outcome_id, k)
    where item_index < end_index
    group by run_id, contrast_id, test_id, item_index
    -- The outcome does not apply to an item that has no value under any condition.
    having min(no_value_share) < 1
)

select
    paired_items.* replace (
        test_id as contrast_id,
        own.d as d,
        own.d_all_wrong as d_all_wrong,
        own.d_all_right as d_all_right,
        if(servers is null, own.d, null) as d_same_server,
        own.d_doubtful as d_doubtful,
        own.unknown_share as unknown_share,
        own.doubtful_share as doubtful_share
    )
from paired_items
inner join own using (run_id, contrast_id, item_index)
order by run_id, test_id, item_index
