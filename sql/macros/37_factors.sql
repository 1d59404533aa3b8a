-- One row per contrast and factor of these runs: does the effect differ between its levels? The
-- dataset is a factor too. An item's effect at a level is its mean over the models and the other
-- factors' levels, of those that were run at every level. All rows are one family, and primary
-- contrasts are apart. With no list it takes every run that is not archived.
-- Example: select name, factor, levels, p_holm, verdict from factor_tests()
-- needs: contrasts
create macro factor_tests(run_ids := null::varchar[], own := 'contrast_tests') as table
with in_cells as (
    select
        members.* exclude (cell),
        tests.* exclude (run_id, contrast_id, look),
        least_family_size / count(*) over (partition by run_id, is_primary) as weight,
        cell
    from query_table(own) as tests
    inner join pool_members(run_ids) as members using (run_id, contrast_id)
    where members.look is not distinct from tests.look
),

at_levels as (
    select
        * exclude (cell, own_level),
        {signature: signature, factor: own_level.factor} as test_id,
        own_level.level as level_name,
        (who, list_sort([other for other in cell if other != own_level])) as setting
    from (
        select *, unnest(cell) as own_level, generate_subscripts(cell, 1) as factor_place
        from in_cells
        where left_out is null
    )
),

-- A level must not stand for other models or settings than the rest do.
balanced as materialized (
    select
        *,
        {place: min(place) over (partition by test_id, level_name), name: level_name} as level,
        min(look) over (partition by test_id) as first_look
    from (
        from (
            select *, count(distinct level_name) over (partition by test_id, setting) as n_levels
            from at_levels
        )
        qualify n_levels > 1 and n_levels = count(distinct level_name) over (partition by test_id)
    )
),

numbered as materialized (
    select
        * exclude (test_id, level),
        test_id.factor as factor,
        dense_rank() over (order by test_id)::integer as test_id,
        {place: dense_rank() over (order by level), name: level_name} as level
    from balanced
),

factors_tested as (
    select
        test_id,
        unnest(arg_min(struct_pack(name, kind, baseline_recipe, recipe, signature), place)),
        factor,
        (min(place), min(factor_place)) as test_place,
        count(distinct who) as n_models,
        count(*) as n_runs,
        first_look as look,
        bool_and(is_primary) as is_primary,
        bool_or(is_exploratory) as is_exploratory,
        max(weight) as weight,
        max(n_samples) as n_samples,
        bool_or(has_server_change) as has_server_change,
        max(withheld_for_design) as withheld_for_design
    from numbered
    group by test_id, factor, first_look
),

factor_families as (
    select
        * exclude (weight),
        is_primary as family,
        round(sum(weight) over (partition by is_primary)) as least_family_size
    from factors_tested
),

level_items as (
    select
        test_id,
        level,
        hash(question_key) as item_key,
        complete_mean(
            columns(
                lambda name: regexp_matches(name, '^d$|_share$')
                or regexp_matches(name, '^d_(all|same|truncated|missing|retried|doubtful)')
            ),
            count(*)
        )
    from (select run_id, contrast_id, test_id, level, first_look from numbered)
    inner join (select run_id, n_items from runs) using (run_id)
    inner join paired_items using (run_id, contrast_id)
    inner join (select run_id, item_index, question_key from run_items) using (run_id, item_index)
    where item_index < coalesce(look_end(first_look, n_items), n_items)
    group by test_id, level, question_key
),

factor_items as materialized (
    select test_id, level, item_key, item from level_items as item
)

select * exclude (test_place)
from level_verdicts('factor_families', 'factor_items')
order by test_place;

-- One row per contrast (`factor` is null), and per contrast and level of a factor: the runs whose
-- verdict is better (wins), worse (losses) or neither (ties). `joint` has rows of `joint_contrasts`.
create macro wins_of(joint) as table
with counted_runs as (
    select *, unnest(list_prepend(null, cell)) as own_level
    from query_table(joint)
    where run_id is not null and left_out is null
)

select
    min(name) as name,
    signature,
    own_level.factor as factor,
    own_level.level as level,
    count(*) filter (where verdict = 'better') as wins,
    count(*) filter (where verdict not in ('better', 'worse')) as ties,
    count(*) filter (where verdict = 'worse') as losses,
    count(*) filter (where verdict = 'equivalent') as n_equivalent,
    count(withheld) as n_withheld
from counted_runs
group by signature, own_level
order by min(min(pool_id)) over (partition by signature), factor nulls first, min(pool_id);

-- Example: from wins_and_losses() where factor is null
-- needs: contrasts
create macro wins_and_losses(run_ids := null::varchar[], own := 'contrast_tests') as table
with judged_runs as (
    from joint_contrasts(run_ids, own)
)

from wins_of('judged_runs');
