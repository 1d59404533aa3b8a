-- The unadjusted tests of a contrast, whether of one run, a subgroup, a pool or a replication.

create macro token_margin() as 0.05::double;

create macro moments(d) as {
    n: count(d),
    fixed: count(*) filter (where d > 0),
    broken: count(*) filter (where d < 0),
    mean: avg(d),
    sd: round(stddev_samp(d), 12),
    is_all_or_nothing: bool_and(d in (-1, 0, 1))
};

create macro spread(d) as {n: count(d), mean: avg(d), sd: stddev_samp(d)};

-- How a kind of unknown reply is spread over a contrast's conditions. It is uneven if a paired
-- score test gives p < 0.2.
create macro imbalance(d) as {gap: avg(d), is_uneven: abs(sum(d)) > 1.2816 * sqrt(sum(d * d))};

-- The shares of some items' replies that are unknown, in all and by kind.
create macro unknown_shares(item) as {
    total: avg(item.unknown_share),
    truncated: avg(item.truncated_share),
    missing: avg(item.missing_share),
    doubtful: avg(item.doubtful_share)
};

-- `differences` has a row per item, whose struct `item` has the columns of `paired_items`. Its
-- other columns name the test, and include reach, margin, is_pair and look (null for a fixed
-- sample). The result has one row per test, to be given to `verdicts_of`. In it `tests` holds a
-- test of each of: the differences as observed, by exact match, with unknown replies all wrong,
-- with them all right, on the items that one server answered, and the logarithm of the ratio of
-- output tokens.
create macro effects(differences) as table
with summed as (
    select
        * exclude (item),
        [
            moments(item.d),
            moments(item.d_exact),
            moments(item.d_all_wrong),
            moments(item.d_all_right),
            moments(item.d_same_server)
        ] as samples,
        {
            truncated: imbalance(item.d_truncated),
            missing: imbalance(item.d_missing),
            retried: imbalance(item.d_retried),
            doubtful: imbalance(item.d_doubtful),
            shares: unknown_shares(item)
        } as unknowns,
        -- Exact match is no check on the evaluator where it rejects most of the right answers.
        avg(item.exact_accuracy) > avg(item.accuracy) / 2 as is_exact_usable,
        {
            n: count(item.treated_tokens),
            treated: nullif(avg(item.treated_tokens), 0),
            baseline: nullif(avg(item.baseline_tokens), 0),
            treated_variance: var_samp(item.treated_tokens),
            baseline_variance: var_samp(item.baseline_tokens),
            covariance: covar_samp(item.treated_tokens, item.baseline_tokens),
            longest: max(greatest(item.treated_tokens, item.baseline_tokens)),
            typical: median(greatest(item.treated_tokens, item.baseline_tokens)),
            median_ratio: median(item.treated_tokens / nullif(item.baseline_tokens, 0)),
            capped_share: avg(item.capped_share) filter (where item.treated_tokens is not null),
            truncated_share:
                avg(item.truncated_share) filter (where item.treated_tokens is not null)
        } as tokens,
        [spread(item.d_output_tokens), spread(item.d_total_tokens), spread(item.d_cost)] as usage,
        round(skewness(item.d), 6) as skewness,
        avg(item.d_prompt_tokens) as prompt_tokens_delta,
        median(item.d_output_tokens) as median_output_tokens_delta,
        count(*) filter (where item.days_apart >= 1) as n_days_apart,
        max(item.days_apart) as max_days_apart
    from query_table(differences)
    group by all
),

-- The method follows the data, so repeats that are all alike are tested as one repeat is. Items
-- that all moved alike have no t test, and are taken as all-or-nothing, which varies most.
chosen as (
    select
        * exclude (samples),
        [
            struct_insert(drawn, method := case
                when drawn.n = 0 then null
                when is_pair and drawn.is_all_or_nothing then 'mcnemar'
                when drawn.sd > 0 then 't'
                else 'sign'
            end)
            for drawn in samples
        ] as samples
    from summed
),

scaled as (
    select
        * exclude (samples),
        [
            struct_insert(
                drawn,
                centre := if(drawn.method = 't', drawn.mean, drawn.mean * drawn.n / (drawn.n + 2)),
                se := case
                    when drawn.method = 't' then drawn.sd / sqrt(drawn.n)
                    -- Bonett and Price (2012) add one item that was fixed and one that was broken.
                    else sqrt((
                        reach ^ 2 * (2 + if(
                            drawn.method = 'mcnemar',
                            drawn.fixed + drawn.broken,
                            drawn.n * abs(drawn.mean) / reach
                        )) / (drawn.n + 2) - (drawn.mean * drawn.n / (drawn.n + 2)) ^ 2
                    ) / (drawn.n + 2))
                end,
                -- A few small moves give t a tiny error, though one more item could flip whole.
                least_se := reach * sqrt(2) / (drawn.n + 2),
                low := -margin,
                high := margin
            )
            for drawn in samples
        ] || [{
            -- The ratio estimator (Cochran 1977, chapter 6), on the log scale.
            n: tokens.n,
            method: if(tokens.n > 1 and tokens.treated * tokens.baseline > 0, 't', null),
            mean: ln(tokens.treated / tokens.baseline),
            centre: ln(tokens.treated / tokens.baseline),
            se: sqrt(greatest(
                1e-18,
                tokens.treated_variance / tokens.treated ^ 2
                + tokens.baseline_variance / tokens.baseline ^ 2
                - 2 * tokens.covariance / tokens.treated / tokens.baseline
            ) / tokens.n),
            low: ln(1 - token_margin()),
            high: ln(1 + token_margin())
        }] as samples
    from chosen
),

scored as (
    select
        * exclude (samples),
        [
            struct_insert(
                drawn,
                t95 := if(drawn.method = 't', t95(drawn.n - 1), z95()),
                fewer := least(drawn.fixed, drawn.broken),
                moved := drawn.fixed + drawn.broken,
                -- For a difference, and for the nearer end of the margin.
                scores := [
                    abs(drawn.centre) / drawn.se,
                    least(drawn.high - drawn.centre, drawn.centre - drawn.low)
                    / greatest(drawn.se, drawn.least_se)
                ]
            )
            for drawn in samples
        ] as samples
    from scaled
),

tails as (
    select
        * exclude (samples),
        [
            struct_insert(
                drawn,
                -- Two-sided. At a planned look it is the lowest level whose boundary is reached.
                tails := [
                    case
                        when drawn.method is null then null
                        when drawn.method = 't' and look is null then t_p(score, drawn.n - 1)
                        else [
                            2 * normal_tail(z)
                            for z in [if(
                                look is null,
                                abs(score),
                                fixed_sample_score(score * z95() / drawn.t95, look)
                            )]
                        ][1]
                    end
                    for score in drawn.scores
                ],
                p_exact := case
                    when drawn.method != 't' and look is null
                        then least(1, 2 * coin_cdf(drawn.fewer, drawn.moved))
                end
            )
            for drawn in samples
        ] as samples
    from scored
)

select
    * exclude (samples),
    [
        struct_insert(
            drawn,
            p := case
                when drawn.method is null then null
                when drawn.p_exact is null then least(1, drawn.tails[1])
                -- Mid-p (Fagerland, Lydersen and Laake 2013).
                when drawn.method = 'mcnemar' or drawn.moved > 0 then drawn.p_exact
                    - coin_pmf(drawn.fewer, drawn.moved) / if(drawn.fixed = drawn.broken, 2, 1)
            end,
            p_equivalence := case
                when look is not null then drawn.tails[2]
                when drawn.scores[2] > 0 then drawn.tails[2] / 2
                else 1 - drawn.tails[2] / 2
            end
        )
        for drawn in samples
    ] as tests
from tails;
