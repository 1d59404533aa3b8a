-- Whether an effect differs between models, the levels of a factor, or groups of items.

-- A level's variance is raised towards that of all the items, with the weight of this many items.
-- Otherwise a small level in which nothing changed would seem to be known exactly.
create macro prior_items() as 20;

-- One row per test, with its F statistic. `changes` has the columns test, is_paired, level,
-- item_key and change. A paired test is a two-way analysis of variance of levels by items (Hillis
-- 2007), on the items that every level has. Another is Cochran's (1954) Q over its degrees of
-- freedom.
create macro heterogeneity(changes) as table
with known as materialized (
    from query_table(changes) where change is not null
),

item_means as (
    select test, item_key, avg(change) as item_mean
    from known
    inner join (
        select test, count(distinct level) as n_levels from known where is_paired group by test
    ) using (test)
    group by test, item_key, n_levels
    having count(*) = n_levels
),

level_means as (
    select
        test,
        is_paired,
        level,
        count(*) as n,
        avg(change) as mean,
        var_samp(change) as variance,
        var_pop(change) * count(*) as squares,
        var_pop(change - item_mean) * count(*) as residual_squares
    from known
    left join item_means using (test, item_key)
    where not is_paired or item_mean is not null
    group by test, is_paired, level
),

weighted as (
    select
        *,
        sum(n) over by_test as n_all,
        (sum(squares + n * mean ^ 2) over by_test - sum(n * mean) over by_test ^ 2 / n_all)
        / nullif(n_all - 1, 0) as overall_variance,
        n / greatest(
            variance, (squares + prior_items() * overall_variance) / (n - 1 + prior_items()), 1e-12
        ) as weight
    from level_means
    window by_test as (partition by test)
),

sums as (
    select
        test,
        is_paired,
        list_sort(list({level: level, n: n, mean: mean, se: sqrt(variance / n)})) as levels,
        if(is_paired, max(n), sum(n))::bigint as n_items,
        count(*) - 1 as df1,
        nullif(if(is_paired, df1 * (n_items - 1), n_items - count(*)), 0) as df2,
        round(var_samp(mean), 18) as between_levels,
        -- Where all items differ alike there is no error to go by, and this makes F their number.
        if(sum(residual_squares) > 1e-12, sum(residual_squares) / df2, between_levels) as error,
        sum(weight * mean ^ 2) - sum(weight * mean) ^ 2 / sum(weight) as q,
        sum(1 / weight) as summed_variance,
        var_pop(residual_squares) / nullif(avg(residual_squares), 0) ^ 2 as unevenness
    from weighted
    group by test, is_paired
)

select
    test,
    is_paired,
    levels,
    n_items as n,
    df1,
    df2,
    case
        when df1 = 0 then null
        when between_levels = 0 then 0
        when is_paired then n_items * between_levels / error
        else greatest(q, 0) / df1
    end as f,
    -- Of the difference, if there are two levels.
    sqrt(if(is_paired, 2 * error / n_items, summed_variance)) as se,
    -- Box's (1954) factor on the degrees of freedom, for paired levels that are unequally noisy.
    case
        when is_paired and df1 > 1 and unevenness > 0
            then greatest(1 / df1, 1 / (1 + df1 / (df1 - 1) * unevenness))
        else 1
    end as epsilon
from sums;

-- The gap between the levels' shares of unknown replies from which it could shrink one's effect.
create macro unknown_gap() as 0.05::double;

-- One row per row of `described`, with a verdict on whether the effect differs between its levels.
-- `described` has test_id, look, and the columns that `verdicts_of` asks for. `measured` has a row
-- per test_id, level and item_key. Its `level` is a struct of a place and a name, and its struct
-- `item` has the columns of `paired_items`.
create macro level_verdicts(described, measured) as table
with level_shares as (
    select test_id, level, count(*) as n_planned, unknown_shares(item) as shares
    from query_table(measured)
    group by test_id, level
),

level_counts as (
    select
        test_id,
        count(*) as n_levels,
        min(n_planned) as n_smallest,
        max(shares) as most_unknown,
        min(shares.total) as least_unknown
    from level_shares
    group by test_id
),

-- Levels are paired if all of them share at least half of the smallest one's items.
pairings as (
    select test_id, 2 * count(*) filter (where n_having = n_levels) >= n_smallest as is_paired
    from (select test_id, count(*) as n_having from query_table(measured) group by test_id, item_key)
    inner join level_counts using (test_id)
    group by test_id, n_smallest
),

-- The effect, the ways to count unknown replies, and how unevenly each kind of them is spread.
-- A test gets only the checks that it could need.
measures as (
    select
        {test_id: test_id, measure: measure} as test, is_paired, level, item_key, change
    from (
        select
            test_id, level, item_key,
            unnest([
                'observed', 'same server', 'all wrong', 'all right', 'known only',
                'truncated replies', 'missing replies', 'blank replies', 'doubtful replies'
            ]) as measure,
            unnest([
                item.d, item.d_same_server, item.d_all_wrong, item.d_all_right,
                if(item.unknown_share = 0, item.d, null),
                item.d_truncated, item.d_missing, item.d_retried, item.d_doubtful
            ]) as change
        from query_table(measured)
    )
    inner join pairings using (test_id)
    inner join level_counts using (test_id)
    inner join (select test_id, has_server_change from query_table(described)) using (test_id)
    where case measure
        when 'observed' then true
        when 'same server' then has_server_change
        else most_unknown.total > 0
    end
),

f_tested as (
    select unnest(test), is_paired, levels, n, df2, se, f_p(f, df1 * epsilon, df2 * epsilon) as p
    from heterogeneity('measures')
),

observed as (
    select
        *,
        list_max([{mean: own.mean, level: own.level} for own in levels]).level as highest,
        list_min([{mean: own.mean, level: own.level} for own in levels]).level as lowest
    from f_tested
    where measure = 'observed'
),

-- A check counts only if it has the highest and the lowest level in the same order.
rechecked as (
    select
        test_id,
        map_from_entries(list((other.measure, if(
            [own.mean for own in other.levels if own.level = highest][1]
            > [own.mean for own in other.levels if own.level = lowest][1],
            coalesce(other.p, 1),
            1
        )))) as check_ps,
        arg_min(other.measure, other.p)
            filter (where other.measure like '% replies' and other.p < 0.2) as uneven_kind
    from observed
    inner join f_tested as other using (test_id)
    group by test_id
),

with_families as (
    select
        * exclude (least_family_size, measure, p, n),
        coalesce(n, 0) as n,
        greatest(count(*) over (partition by family), least_family_size)::bigint as family_size,
        alpha() / n_samples ^ 2 as alpha,
        -- The data chose the look, so each of the looks has a share of the level.
        if(look is null, 1, planned_looks()) as n_looks,
        if(p * n_looks > 1, 1, p * n_looks) as p_value
    from query_table(described)
    left join observed using (test_id)
    left join rechecked using (test_id)
    left join level_counts using (test_id)
),

with_multipliers as (
    select *, holm_multiplier(p_value, family, family_size, null) as multiplier from with_families
),

with_checks as (
    select
        *,
        holm_p(p_value, multiplier, family) as p_holm,
        [
            measure for measure in map_keys(check_ps)
            if check_ps[measure] * n_looks * multiplier < alpha
        ] as holding,
        if(len(levels) = 2, levels[2].mean - levels[1].mean, null) as difference
    from with_multipliers
),

with_reasons as (
    select
        *,
        case
            when p_holm is null or p_holm >= alpha then if(p_holm < alpha(), 'repeated looks', null)
            when withheld_for_design is not null then withheld_for_design
            when (uneven_kind is not null or most_unknown.total > many_unknown())
                and not list_has_all(holding, ['all wrong', 'all right'])
                then coalesce(uneven_kind, commonest_unknown(most_unknown))
            -- Replies that are unknown under both conditions shrink the effect at their level.
            when most_unknown.total - least_unknown > unknown_gap()
                and not list_contains(holding, 'known only') then commonest_unknown(most_unknown)
            when has_server_change and not list_contains(holding, 'same server')
                then 'server change'
        end as withheld
    from with_checks
)

select
    * exclude (
        test_id, family, withheld_for_design, levels, df2, se, highest, lowest, check_ps, n_looks,
        uneven_kind, n_levels, n_smallest, most_unknown, least_unknown, multiplier, holding
    ),
    [
        {
            level: own.level.name,
            n: own.n,
            accuracy_delta: own.mean,
            ci_low: if(look is null, own.mean - t95(own.n - 1) * nullif(own.se, 0), null),
            ci_high: if(look is null, own.mean + t95(own.n - 1) * nullif(own.se, 0), null)
        }
        for own in coalesce(levels, [])
    ] as levels,
    if(look is null and se > 1e-6, difference - t95(df2) * se, null) as ci_low,
    if(look is null and se > 1e-6, difference + t95(df2) * se, null) as ci_high,
    if(p_holm < alpha and withheld is null, 'differs', 'inconclusive') as verdict
from with_reasons;
