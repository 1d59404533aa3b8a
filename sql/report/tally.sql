-- One run's distinct responses: those that a fetch just stored, those it reused, and the rest.
with wanted as (
    select distinct prompt_hash, model_key, repeat_idx
    from trials
    where run_id = $run_id
),

found as (
    select
        responses.cost,
        responses.prompt_hash is not null as is_stored,
        coalesce(responses.fetch_id = $fetch_id, false) as is_fresh
    from wanted
    left join responses using (prompt_hash, model_key, repeat_idx)
)

select
    count(*) filter (where is_fresh) as n_fresh,
    count(*) filter (where is_stored and not is_fresh) as n_reused,
    count(*) filter (where not is_stored) as n_missing,
    sum(cost) filter (where not is_fresh) as reused_cost,
    count(*) filter (where is_stored and cost is null) as n_unpriced
from found;
