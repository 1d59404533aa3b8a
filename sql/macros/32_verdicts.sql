-- From tests to verdicts: the adjustment for all that was looked at, and the reasons to withhold
-- one.

-- Holm's step-down multiplier. Members of the family that are not among the rows count as p = 1.
-- Planned looks use Bonferroni's, since each contrast stops on its own.
create macro holm_multiplier(p, family, family_size, look) as
    if(look is null, family_size + 1 - rank() over (partition by family order by p), family_size);
create macro holm_p(p, multiplier, family) as
    if(p is null, null, least(1, max(p * multiplier) over (partition by family order by p)));

create macro verdict_word(is_different, mean, is_within, above, below) as case
    when is_different then if(mean > 0, above, below)
    when is_within then 'equivalent'
    else 'inconclusive'
end;

-- Over this share, unknown replies could matter even if they are spread evenly.
create macro many_unknown() as 0.25::double;

-- The kind that most unknown replies are of. `shares` is from `unknown_shares`.
create macro commonest_unknown(shares) as list_max([
    {share: shares.truncated, name: 'truncated replies'},
    {share: shares.missing, name: 'missing replies'},
    {share: shares.doubtful, name: 'doubtful replies'},
    {
        share: shares.total - shares.truncated - shares.missing - shares.doubtful,
        name: 'blank replies'
    }
]).name;

-- `tested` has rows of `effects`, with these columns too:
--   family              rows with one value are adjusted together
--   least_family_size   the family's size if that is more than its rows
--   n_samples           the samples of growing size so far; the level is alpha() / n_samples ^ 2
--   has_server_change   the conditions were answered by different servers
--   withheld_for_design a reason to withhold any verdict on accuracy and tokens, or null
create macro verdicts_of(tested) as table
with sized as (
    select
        * exclude (least_family_size),
        greatest(count(*) over (partition by family), least_family_size)::bigint as family_size,
        alpha() / n_samples ^ 2 as alpha,
        [test.p for test in tests] as ps
    from query_table(tested)
),

ranked as (
    select
        *,
        holm_multiplier(ps[1], family, family_size, look) as multiplier,
        holm_multiplier(ps[2], family, family_size, look) as exact_multiplier,
        holm_multiplier(ps[6], family, family_size, look) as token_multiplier,
        -- How much wider than a fixed sample's an interval is.
        case
            when look is null then 1
            else [
                look_boundary(z, look) / z95() for z in [normal_point(alpha / 2 / family_size)]
            ][1]
        end as widening
    from sized
),

adjusted as (
    select
        *,
        holm_p(ps[1], multiplier, family) as p_holm,
        holm_p(ps[2], exact_multiplier, family) as exact_p_holm,
        holm_p(ps[6], token_multiplier, family) as token_p_holm,
        [if(test.method is null, null, test.se * test.t95 * widening) for test in tests] as radii,
        [t_interval(used.mean, used.sd * widening, used.n) for used in usage] as usage_bounds,
        -- Two one-sided tests with Bonferroni's adjustment, and the printed interval inside too.
        [
            coalesce(
                test.p_equivalence * family_size < alpha
                and test.centre - radii[place] > test.low
                and test.centre + radii[place] < test.high,
                false
            )
            for test, place in tests
        ] as are_within,
        [
            coalesce(test.p * multiplier < alpha and test.mean * tests[1].mean > 0, false)
            for test in tests
        ] as are_different,
        -- The kind of unknown reply that could matter: the most uneven, or else the most common.
        coalesce(
            list_max([
                {size: abs(cause.spread.gap), name: cause.name}
                for cause in [
                    {name: 'truncated replies', spread: unknowns.truncated},
                    {name: 'missing replies', spread: unknowns.missing},
                    {name: 'blank replies', spread: unknowns.retried},
                    {name: 'doubtful replies', spread: unknowns.doubtful}
                ]
                if cause.spread.is_uneven
            ]).name,
            if(unknowns.shares.total > many_unknown(), commonest_unknown(unknowns.shares), null)
        ) as unknown_kind
    from ranked
),

claimed as (
    select
        *,
        verdict_word(p_holm < alpha, tests[1].mean, are_within[1], 'better', 'worse') as claim,
        if(claim = 'equivalent', are_within, are_different) as holds,
        case
            when tests[6].n < 10 then 'inconclusive'
            else verdict_word(token_p_holm < alpha, tests[6].mean, are_within[6], 'more', 'fewer')
        end as token_claim
    from adjusted
),

checked as (
    select
        *,
        case
            when claim = 'inconclusive' then if(p_holm < alpha(), 'repeated looks', null)
            when withheld_for_design is not null then withheld_for_design
            when unknown_kind is not null and not (holds[3] and holds[4]) then unknown_kind
            -- Replies that are unknown on both sides agree however they are counted.
            when claim = 'equivalent' and unknowns.shares.total > many_unknown() then unknown_kind
            when has_server_change and not holds[5] then 'server change'
        end as withheld,
        case
            when token_claim = 'inconclusive' then null
            when withheld_for_design is not null then withheld_for_design
            when has_server_change and tests[5].n < 0.95 * tests[1].n then 'server change'
            -- A cap hides length: it can make replies look equal, or make the cut side look
            -- shorter.
            when token_claim = 'equivalent' and tokens.truncated_share > token_margin()
                or unknowns.truncated.is_uneven
                and (token_claim = 'equivalent' or unknowns.truncated.gap * tests[6].mean < 0)
                then 'truncated replies'
            when unknowns.missing.is_uneven and abs(unknowns.missing.gap) > token_margin()
                then 'missing replies'
            when unknowns.retried.is_uneven and abs(unknowns.retried.gap) > token_margin()
                then 'blank replies'
            -- The interval covers too seldom where a few runaways make up much of the mean.
            when tokens.n < 500 and tokens.longest > 25 * tokens.typical then 'runaway replies'
        end as token_withheld
    from claimed
)

select
    * exclude (
        tests, tokens, unknowns, is_exact_usable, family, withheld_for_design, ps, widening, usage,
        usage_bounds,
        multiplier, exact_multiplier, token_multiplier, exact_p_holm, radii, are_within,
        are_different, unknown_kind, claim, holds, token_claim, reach, is_pair,
        withheld, token_withheld, token_p_holm
    ),
    tests[1].n as n,
    tests[1].fixed as fixed,
    tests[1].broken as broken,
    tests[1].mean as accuracy_delta,
    tests[1].sd as sd,
    if(look is not null and tests[1].n > 0, 'sequential', tests[1].method) as method,
    if(tests[1].n > 0, greatest(-reach, tests[1].centre - radii[1]), null) as ci_low,
    if(tests[1].n > 0, least(reach, tests[1].centre + radii[1]), null) as ci_high,
    ps[1] as p_value,
    if(tests[1].method = 'mcnemar', tests[1].p_exact, null) as p_exact,
    tests[1].p_equivalence as p_equivalence,
    are_within[1] and withheld is null
    and (unknown_kind is null or are_within[3] and are_within[4]) as is_within_margin,
    if(withheld is null, claim, 'inconclusive') as verdict,
    withheld,
    case
        when is_exact_usable is not true then null
        when withheld is not null then 'inconclusive'
        else verdict_word(exact_p_holm < alpha, tests[2].mean, are_within[2], 'better', 'worse')
    end as exact_verdict,
    unknowns.shares.total as unknown_share,
    tests[3].mean as delta_all_wrong,
    tests[4].mean as delta_all_right,
    exp(tests[6].mean) as token_ratio,
    exp(tests[6].mean - radii[6]) as token_ratio_ci_low,
    exp(tests[6].mean + radii[6]) as token_ratio_ci_high,
    tokens.median_ratio as median_token_ratio,
    coalesce(tokens.capped_share > 0, false) as is_token_ratio_capped,
    token_p_holm,
    if(token_withheld is null, token_claim, 'inconclusive') as token_verdict,
    token_withheld,
    usage[1].mean as output_tokens_delta,
    usage_bounds[1][1] as output_tokens_ci_low,
    usage_bounds[1][2] as output_tokens_ci_high,
    usage[2].mean as total_tokens_delta,
    usage_bounds[2][1] as total_tokens_ci_low,
    usage_bounds[2][2] as total_tokens_ci_high,
    usage[3].mean as cost_delta,
    usage_bounds[3][1] as cost_ci_low,
    usage_bounds[3][2] as cost_ci_high
from checked;
