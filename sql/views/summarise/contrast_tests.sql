-- One row per run, contrast and whole look: its unadjusted tests on the items before `end_index`.
-- `look` is null for a fixed sample, and 0 for a sequential run that has not reached its first. A
-- look is whole once each of its requests has been answered or given up.
-- needs: contrast_designs, paired_items
-- computed once: true

with items as materialized (
    from paired_items
),

gaps as (
    select run_id, contrast_id, min(item_index) as first_gap
    from items
    where is_waiting
    group by all
),

-- The server changed between conditions if a chi-squared test on the items with more than one
-- server gives p < 0.01. So a router that spreads all conditions alike over its hosts is no change.
by_server as (
    select run_id, contrast_id, sum(weight) ^ 2 / sum(weight ^ 2) as q
    from (select run_id, contrast_id, unnest(servers, recursive := true) from items)
    group by run_id, contrast_id, server
),

changes as (
    select run_id, contrast_id, chi_squared_deviate(sum(q), count(*)) > 2.326 as is_changed
    from by_server
    group by run_id, contrast_id
),

checked as (
    select
        designs.*,
        n_items,
        coalesce(first_gap, n_items) * planned_looks() // n_items as n_whole,
        is_changed is true as has_server_change,
        if(biases.run_id is null, null, 'unrepresentative sample') as withheld_for_design,
        unnest(if(is_sequential, range(least(1, n_whole), n_whole + 1), [null]))::integer as look
    from contrast_designs as designs
    inner join runs using (run_id)
    left join gaps using (run_id, contrast_id)
    left join changes using (run_id, contrast_id)
    left join sample_biases as biases using (run_id)
),

looks as (
    select
        * exclude (names, weights, family_size, is_sequential, n_items, n_whole),
        family_size as least_family_size,
        coalesce(look_end(look, n_items), n_items) as end_index
    from checked
),

differences as (
    select looks.*, item
    from looks
    left join items as item
        on looks.run_id = item.run_id and looks.contrast_id = item.contrast_id
        and item_index < end_index
)

from effects('differences')
