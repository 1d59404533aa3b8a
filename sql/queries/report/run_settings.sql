-- Each run's settings and total cost, with how often each model, host and digest answered it.
with sources as (
    select
        run_id,
        histogram(reported_model) as reported_models,
        histogram(upstream_provider) as upstream_providers,
        histogram(model_digest) as model_digests
    from scores
    group by run_id
)

select * exclude (config, environment, planned_at)
from runs
left join sources using (run_id)
left join run_costs using (run_id);
