-- The paired test of every contrast, whether of one run, a subgroup, a pool or a replication.
-- `differences` has a row per item: `d`, and `is_early` (within the prefix that decided a
-- sequential run). Its other columns name the test, and include reach, margin, is_binary and
-- is_sequential.
create macro effects(differences) as table
with moments as (
    select
        * exclude (d, is_early),
        count(d) as n,
        count(*) filter (where d > 0) as fixed,
        count(*) filter (where d < 0) as broken,
        avg(d) as accuracy_delta,
        round(stddev_samp(d), 12) as sd,
        [
            map_entries(histogram(d / reach) filter (where is_sequential)),
            map_entries(histogram(d / reach) filter (where is_early))
        ] as looks
    from query_table(differences)
    group by all
),

-- Items that all moved alike have no t test. They are taken as all-or-nothing, which varies most.
chosen as (
    select
        *,
        case
            when n = 0 then null
            when is_sequential then 'anytime'
            when is_binary then 'mcnemar'
            when sd > 0 then 't'
            else 'sign'
        end as method,
        least(fixed, broken) as fewer,
        fixed + broken as moved,
        if(method = 't', accuracy_delta, accuracy_delta * n / (n + 2)) as centre,
        if(is_binary, moved, n * abs(accuracy_delta) / reach) as discordant,
        least(margin / reach, 0.99) as band
    from moments
),

-- Bonett and Price (2012) add one item that was fixed and one that was broken.
scaled as (
    select
        *,
        if(
            method = 't',
            sd / sqrt(n),
            sqrt((reach ^ 2 * (discordant + 2) / (n + 2) - centre ^ 2) / (n + 2))
        ) as se,
        if(method = 't', n - 1, normal_df())::bigint as df,
        -- A few small moves give t a tiny error, though one more item could flip whole.
        [centre / se, (margin - abs(centre)) / greatest(se, reach * sqrt(2) / (n + 2))] as scores,
        [look for look in looks if look is not null] as tallies
    from chosen
),

tails as (
    select
        *,
        [t_p(score, df) for score in scores] as t_tails,
        t95(df) * se as half_width,
        case when method in ('mcnemar', 'sign') then 2 * coin_cdf(fewer, moved) end as coin_tails,
        [
            {
                effect: list_max([e_value(tally, side, 0) for side in [1, -1]]),
                equivalence: list_min([e_value(tally, side, -band) for side in [1, -1]]),
                -- Bisection, as the evidence falls while m rises.
                bounds: [
                    side * reach * list_reduce(
                        [2 / 2 ^ step for step in range(1, 19)],
                        lambda m, step:
                            if(e_value(tally, side, m + step) >= 2 / alpha(), m + step, m),
                        -1::double
                    )
                    for side in [1, -1]
                ]
            }
            for tally in tallies
        ] as bets
    from scaled
)

select
    * exclude (
        looks, fewer, moved, centre, discordant, band, se, df, scores, tallies, t_tails,
        half_width, coin_tails, bets
    ),
    case
        when method = 'anytime' then list_max([bet.bounds[1] for bet in bets])
        when n > 0 then greatest(-reach, centre - half_width)
    end as ci_low,
    case
        when method = 'anytime' then list_min([bet.bounds[2] for bet in bets])
        when n > 0 then least(reach, centre + half_width)
    end as ci_high,
    case
        when method = 'anytime' then least(1, 2 / list_max([bet.effect for bet in bets]))
        when method = 't' then least(1, t_tails[1])
        -- Mid-p (Fagerland, Lydersen and Laake 2013).
        when method = 'mcnemar' or moved > 0
            then least(1, coin_tails) - coin_pmf(fewer, moved) / if(fixed = broken, 2, 1)
    end as p_value,
    if(method = 'mcnemar', least(1, coin_tails), null) as p_exact,
    case
        when method = 'anytime' then least(1, 1 / list_max([bet.equivalence for bet in bets]))
        when n > 0 then if(scores[2] > 0, t_tails[2] / 2, 1 - t_tails[2] / 2)
    end as p_equivalence
from tails;

-- Rows of `effects` with a column `family`, judged within it: Holm's adjustment for a difference,
-- and Bonferroni's for equivalence.
create macro holm(tests) as table
with ranked as (
    select
        *,
        count(*) over (partition by family) as family_size,
        (family_size + 1 - rank() over (partition by family order by p_value))
            * coalesce(p_value, 1) as scaled_p
    from query_table(tests)
)

select
    * exclude (family, scaled_p),
    if(p_value is null, null, least(1, max(scaled_p) over (partition by family order by p_value)))
        as p_holm,
    coalesce(p_equivalence * family_size < alpha(), false) as is_within_margin,
    case
        when p_holm < alpha() then if(accuracy_delta > 0, 'better', 'worse')
        when is_within_margin then 'equivalent'
        else 'inconclusive'
    end as verdict
from ranked;

-- `holm` for tests that were made twice, with the one under exact match as `exact_verdict`.
create macro holm_for_both(graded) as table
select
    * exclude (is_exact),
    max(verdict) filter (where is_exact) over (partition by run_id, contrast_id) as exact_verdict
from holm(graded)
qualify not is_exact;
