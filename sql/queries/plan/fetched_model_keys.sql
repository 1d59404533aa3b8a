-- One row for each key of $model that has been fetched, and each name and URL that it was planned
-- with. The oldest key comes first.
with planned as (
    select model_key, config, planned_at from stored.plans where origin = 'planned'
    union all
    select model_key, config, planned_at from stored.job_plans
),

first_fetches as (
    select model_key, min(started_at) as started_at from stored.fetches group by model_key
)

select model_key, arg_max(config, planned_at) as config
from planned
inner join first_fetches using (model_key)
where (config ->> 'model') = $model
group by
    model_key,
    started_at,
    config ->> 'endpoint_name',
    config ->> 'api_base_url',
    config ->> 'ollama_url'
order by started_at, model_key, max(planned_at);
