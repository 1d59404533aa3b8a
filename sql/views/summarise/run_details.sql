-- One row per run: its settings and total cost, its distinct questions and leaking items, and how
-- often each model, host, fingerprint and digest answered it.
-- needs: run_items, scores
-- computed once: true

with sources as (
    select
        run_id,
        histogram(reported_model) as reported_models,
        histogram(upstream_provider) as upstream_providers,
        histogram(system_fingerprint) as system_fingerprints,
        histogram(model_digest) as model_digests,
        count(distinct item_index) filter (where is_leaked) as n_leaked,
        bool_or(cached_tokens > 0 and cost_source = 'reported' or cache_saving != 0) is true
            as has_cached_costs,
        bool_or(fetch_id in (select fetch_id from stored.remote_batches)) is true as has_batches
    from scores
    group by run_id
),

questions as (
    select run_id, count(distinct first_item_index) as n_questions from run_items group by run_id
)

select
    * exclude (config, environment, planned_at),
    coalesce(config ->> 'evaluator', evaluator) as evaluator_name
from runs
left join sources using (run_id)
left join questions using (run_id)
left join run_costs using (run_id)
