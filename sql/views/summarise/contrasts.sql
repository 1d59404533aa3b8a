-- One row per run and contrast: condition k minus `baseline_k`, or a named weighting, paired by
-- item. The interval is 95% and unadjusted; `p_holm` and the verdict allow for the run's contrasts.
-- needs: contrast_designs, contrast_tests, contrast_usage
-- computed once: true
-- listed: summarise

with tests as (
    select *, (run_id, is_exact) as family from contrast_tests
)

select
    contrast_designs.* exclude (weights, reach, margin, is_binary, is_sequential),
    judged.* exclude (run_id, contrast_id, reach, is_binary, is_sequential),
    contrast_usage.* exclude (run_id, contrast_id)
from contrast_designs
inner join holm_for_both('tests') as judged using (run_id, contrast_id)
inner join contrast_usage using (run_id, contrast_id)
order by run_id, contrast_id
