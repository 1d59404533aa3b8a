-- Outcomes are tested by the macros for accuracy. These give the results an outcome's words.

-- A sum in which terms that cancel leave exactly 0, however large they are.
create macro net_sum(term) as if(abs(sum(term)) > 1e-10 * sum(abs(term)), sum(term), sum(term) * 0);

-- Hall's (1992) correction of a t statistic for skewness. `g` is the skewness over sqrt(n).
create macro unskewed(t, g) as t + g * t ^ 2 / 3 + g ^ 2 * t ^ 3 / 27 + g / 6;

-- `judged` has rows of `verdicts_of`, each with its `outcome_id`, `tested_id`, `label` and `dataset`.
-- The columns that match the pattern `kept` are passed on too.
create macro outcome_verdicts(judged, kept := '^outcome_id$') as table
with corrected as (
    select
        *,
        unskewed(accuracy_delta / nullif(sd, 0) * sqrt(n), skewness / sqrt(n)) as corrected_t,
        least(family_size, p_holm / p_value) as multiplier
    from query_table(judged)
),

checked as (
    select
        *,
        case
            when withheld = 'doubtful replies' then 'missing values'
            when withheld is not null then withheld
            when verdict = 'inconclusive' or method = 'mcnemar' then null
            when n < 10 then 'few items'
            -- A long tail that the sample has barely reached makes the plain t test too bold.
            when t_p(corrected_t, n - 1) * multiplier >= alpha then 'skewed values'
        end as reason
    from corrected
)

select
    run_id,
    label,
    dataset,
    regexp_replace(outcome_id, '@[^@]*$', '') as outcome,
    tested_id as contrast_id,
    name, kind, baseline_k, k, baseline_recipe, recipe, signature, n,
    fixed as n_higher,
    broken as n_lower,
    accuracy_delta as delta,
    -- Values that are all the same give no scale for an interval.
    if(ci_low < ci_high, ci_low, null) as ci_low,
    if(ci_low < ci_high, ci_high, null) as ci_high,
    method, p_value, p_holm, family_size, alpha, look, is_primary, is_exploratory,
    case
        when reason is not null or verdict = 'inconclusive' then 'inconclusive'
        when verdict = 'better' then 'higher'
        else 'lower'
    end as verdict,
    reason as withheld,
    unknown_share,
    delta_all_wrong as delta_all_low,
    delta_all_right as delta_all_high,
    columns(kept)
from checked;

-- `joint_contrasts` for the outcomes: one row per outcome and contrast of these runs, and per pooled
-- contrast (`run_id` is null). Runs are pooled only if they have the same version of the outcome.
-- Example: from joint_outcomes(['a', 'b'])
-- needs: outcome_differences
create macro joint_outcomes(run_ids := null::varchar[], source := 'outcome_differences') as table
with all_differences as materialized (
    from query_table(source)
),

own_tests as materialized (
    from effects('all_differences')
),

own_items as (
    select unnest(item) from all_differences where item is not null
),

-- The same runs are left out of a pool as for accuracy.
own_contrasts as (
    select distinct run_id, tested_id as contrast_id, signature, look, n_scored as n, is_decided
    from own_tests
),

members as materialized (
    select
        members.* replace (
            own_tests.contrast_id as contrast_id,
            dense_rank() over (order by outcome_id, pool_id) as pool_id
        ),
        outcome_id as measure
    from pool_members(run_ids, 'own_contrasts') as members
    inner join own_tests on members.run_id = own_tests.run_id and members.contrast_id = tested_id
),

judged as (
    select * replace (measure as outcome_id)
    from joint_verdicts('members', 'own_tests', 'own_items')
)

from outcome_verdicts(
    'judged', '^(outcome_id|cell|pool_id|left_out|n_models|p_models_differ|is_mean_misleading)$'
)
order by outcome, list_position(run_ids, run_id), run_id, contrast_id, pool_id;
