-- The URLs that the endpoint $name has been planned with, for any model. The oldest comes first.
with planned as (
    select config, planned_at from stored.plans where origin = 'planned'
    union all
    select config, planned_at from stored.job_plans
)

select config ->> 'api_base_url' as api_base_url, config ->> 'ollama_url' as ollama_url
from planned
where (config ->> 'endpoint_name') = $name
group by all
order by min(planned_at);
