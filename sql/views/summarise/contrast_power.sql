-- One row per run and contrast: the variance that sizes its sample, and the critical value among
-- the run's contrasts. Until ten items have moved, it assumes a share that flips.
-- needs: contrast_designs, item_differences
-- computed once: true
-- listed: summarise

with spread as (
    select
        run_id,
        contrast_id,
        is_binary,
        count(d) as n,
        count(*) filter (where d != 0) < 10 or var_samp(d) < 1e-12 as is_assumed,
        case
            when is_assumed then assumed_flips() / 2 * list_sum([term.weight ^ 2 for term in weights])
            when is_binary then avg(abs(d))
            else var_samp(d)
        end as variance
    from contrast_designs
    left join item_differences using (run_id, contrast_id)
    group by run_id, contrast_id, is_binary, weights
),

roots as (
    select *, sqrt(-2 * ln(alpha() / 2 / count(*) over (partition by run_id))) as t from spread
)

select
    * exclude (t),
    -- The normal quantile, within 0.0005 (Abramowitz and Stegun 26.2.23).
    t - (2.515517 + (0.802853 + 0.010328 * t) * t)
        / (1 + (1.432788 + (0.189269 + 0.001308 * t) * t) * t) as z_family,
    detectable_effect(n, variance, z95(), is_binary or is_assumed) as detectable_alone,
    detectable_effect(n, variance, z_family, is_binary or is_assumed) as detectable_in_family
from roots
