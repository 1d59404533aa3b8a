-- One row per run and contrast: the variance that sizes its sample, and the critical value in its
-- family. Until ten items have moved, it assumes a share that flips.
-- needs: contrast_designs, item_differences
-- computed once: true

with spread as (
    select
        run_id,
        contrast_id,
        is_pair and bool_and(d in (-1, 0, 1)) is not false as is_binary,
        count(d) as n,
        count(*) filter (where d != 0) < 10 or var_samp(d) < 1e-12 as is_assumed,
        case
            when is_assumed
                then assumed_flips() / 2 * list_sum([term.weight ^ 2 for term in weights])
            when is_binary then avg(abs(d))
            else var_samp(d)
        end as variance,
        alpha() / 2 / family_size / n_samples ^ 2 as tail
    from contrast_designs
    left join item_differences using (run_id, contrast_id)
    group by run_id, contrast_id, is_pair, weights, family_size, n_samples
),

critical as (
    select * exclude (tail), normal_point(tail) as z_family from spread
)

select
    critical.*,
    detectable_effect(n, variance, z95(), is_binary or is_assumed) as detectable_alone,
    detectable_effect(n, variance, z_family, is_binary or is_assumed) as detectable_in_family,
    label,
    dataset
from critical
inner join run_labels using (run_id)
