-- One row per run and contrast with audited items: the effect by the rules on all items, plus the
-- rules' mean error on the audited ones. This is prediction-powered inference (Angelopoulos, Bates,
-- Fannjiang, Jordan and Zrnic 2023). The interval allows neither for other contrasts nor for looks.
-- needs: audited_items, contrast_designs, item_differences, run_items, scores

-- What labels add to an item's accuracy, over the trials that `item_scores` averages.
with shifts as (
    select
        run_id,
        first_item_index as item_index,
        k,
        avg(is_correct::int - rule_is_correct::int) as shift
    from scores
    inner join run_items using (run_id, item_index)
    left join runs using (run_id)
    semi join review_samples using (run_id)
    where is_leaked is not true
        and (stop_when_decided is not true or scores.item_index = first_item_index)
    group by all
),

-- The prediction leaves out the judge too: it is spared the replies that people have decided, so
-- with it the audited items would be graded unlike the rest.
residuals as (
    select run_id, contrast_id, reach, item_index, sum(weight * shift) as residual
    from (select run_id, contrast_id, reach, unnest(weights, recursive := true) from contrast_designs)
    inner join shifts using (run_id, k)
    group by all
),

items as (
    select
        run_id,
        contrast_id,
        reach,
        d - residual as by_rules,
        if(is_audited, residual, null) as audited_residual
    from item_differences
    inner join residuals using (run_id, contrast_id, item_index)
    left join (select *, true as is_audited from audited_items) using (run_id, item_index)
),

estimated as (
    select
        run_id,
        contrast_id,
        reach,
        count(*) as n,
        count(audited_residual) as n_audited,
        avg(by_rules) as rule_delta,
        rule_delta + avg(audited_residual) as accuracy_delta,
        -- One error each way is added, so that an audit that finds none claims no certainty.
        (sum(audited_residual ^ 2) + 2 * reach ^ 2) / (n_audited + 2)
        - (sum(audited_residual) / (n_audited + 2)) ^ 2 as residual_variance,
        (var_samp(by_rules) + 2 * covar_samp(by_rules, audited_residual)) / n
        + residual_variance / n_audited as variance
    from items
    group by run_id, contrast_id, reach
    having n_audited > 1
)

select
    run_id, contrast_id, n, n_audited, rule_delta, accuracy_delta,
    -- The covariance of a very small audit can make the variance negative. There is no interval then.
    sqrt(if(variance > 0, variance, null)) as se,
    if(se is null, null, greatest(-reach, accuracy_delta - z95() * se)) as ci_low,
    if(se is null, null, least(reach, accuracy_delta + z95() * se)) as ci_high
from estimated
