-- Sample sizes for 80% power at the critical value z. With one repeat `variance` is the share of
-- items that flip, and the formula is Connor's (1987).
create macro z_power() as 0.8416212335729143::double;

-- At least as many items flip as the effect is large, which is what limits a small sample.
create macro detectable_effect(n, variance, z, is_binary) as (z + z_power()) * sqrt(
    greatest(variance, if(is_binary, (z + z_power()) ^ 2 / n, 0)) / nullif(n, 0)
);

create macro items_needed(effect, variance, z, is_binary) as ceil(
    case
        when is_binary and effect >= variance then (z + z_power()) ^ 2 / effect
        else (z * sqrt(variance) + z_power() * sqrt(variance - if(is_binary, effect ^ 2, 0)))
            ^ 2 / effect ^ 2
    end
);

-- One row per run and contrast: the variance that sizes its sample, and the critical value among
-- the run's contrasts. Until ten items have moved, 15% are assumed to flip in a pair.
create view contrast_power as
with spread as (
    select
        run_id,
        contrast_id,
        is_binary,
        count(d) as n,
        count(*) filter (where d != 0) < 10 or var_samp(d) < 1e-12 as is_assumed,
        case
            when is_assumed then 0.15 / 2 * list_sum([term.weight ^ 2 for term in weights])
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
from roots;
