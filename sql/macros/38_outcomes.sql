-- Outcomes are tested by the macros for accuracy. These give the results an outcome's words.

-- A sum in which terms that cancel leave exactly 0, however large they are.
create macro net_sum(term) as if(abs(sum(term)) > 1e-10 * sum(abs(term)), sum(term), sum(term) * 0);

-- `judged` has rows of `verdicts_of`, each with its `outcome_id`, `label` and `dataset`. The columns
-- that match the pattern `kept` are passed on too.
create macro outcome_verdicts(judged, kept := '^outcome_id$') as table
with checked as (
    select
        *,
        case
            when withheld = 'doubtful replies' then 'missing values'
            when withheld is not null then withheld
            when verdict != 'inconclusive' and method != 'mcnemar' and n < 10 then 'few items'
        end as reason
    from query_table(judged)
)

select
    run_id,
    label,
    dataset,
    regexp_replace(outcome_id, '@[^@]*$', '') as outcome,
    contrast_id, name, kind, baseline_k, k, baseline_recipe, recipe, signature, n,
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
create macro joint_outcomes(run_ids := null::varchar[], own := 'outcome_tests') as table
with members as materialized (
    select
        members.* replace (
            test_id as contrast_id, dense_rank() over (order by outcome_id, pool_id) as pool_id
        ),
        outcome_id as measure
    from pool_members(run_ids) as members
    inner join outcome_designs using (run_id, contrast_id)
),

judged as (
    select joint.* replace (designs.contrast_id as contrast_id), measure as outcome_id
    from joint_verdicts('members', own, 'paired_outcomes') as joint
    left join outcome_designs as designs
        on joint.run_id = designs.run_id and joint.contrast_id = designs.test_id
)

from outcome_verdicts('judged', '^(outcome_id|cell|pool_id|left_out|n_models|p_models_differ)$')
order by outcome, list_position(run_ids, run_id), run_id, contrast_id, pool_id;
