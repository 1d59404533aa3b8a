-- One row per run and contrast: what it changes in tokens and cost for an item, with 95% t
-- intervals. A sequential run has none, as they would not be anytime-valid.
-- needs: contrast_designs, item_differences

with moments as (
    select
        run_id,
        contrast_id,
        is_sequential,
        avg(d_prompt_tokens) as prompt_tokens_delta,
        median(d_output_tokens) as median_output_tokens_delta,
        count(*) filter (where days_apart >= 1) as n_days_apart,
        max(days_apart) as max_days_apart,
        [avg(d_output_tokens), avg(d_total_tokens), avg(d_cost)] as means,
        [stddev_samp(d_output_tokens), stddev_samp(d_total_tokens), stddev_samp(d_cost)] as sds,
        [count(d_output_tokens), count(d_total_tokens), count(d_cost)] as ns
    from contrast_designs
    left join item_differences using (run_id, contrast_id)
    group by all
),

bounded as (
    select
        *,
        [t_interval(means[j], sds[j], ns[j]) for j in [1, 2, 3] if not is_sequential] as bounds
    from moments
)

select
    * exclude (is_sequential, means, sds, ns, bounds),
    means[1] as output_tokens_delta,
    bounds[1][1] as output_tokens_ci_low,
    bounds[1][2] as output_tokens_ci_high,
    means[2] as total_tokens_delta,
    bounds[2][1] as total_tokens_ci_low,
    bounds[2][2] as total_tokens_ci_high,
    means[3] as cost_delta,
    bounds[3][1] as cost_ci_low,
    bounds[3][2] as cost_ci_high
from bounded
