-- For each run, its distinct responses: those that its fetch just stored, those that it reused, and
-- those that are missing. $fetch_ids has a list of fetches for each of $run_ids.
with just_fetched as (
    select unnest($run_ids::varchar[]) as run_id, unnest($fetch_ids::varchar[][]) as own_ids
),

found as (
    select
        run_id,
        cost,
        state,
        state is null and list_contains(own_ids, fetch_id) is true as is_fresh
    from (select distinct run_id, prompt_hash, model_key, repeat_idx from wanted_requests)
    left join just_fetched using (run_id)
    left join (from bills where outcome = 'response') using (prompt_hash, model_key, repeat_idx)
    left join missing_requests using (prompt_hash, model_key, repeat_idx)
)

select
    run_id,
    count(*) filter (where is_fresh) as n_fresh,
    count(*) filter (where state is null and not is_fresh) as n_reused,
    count(state) as n_missing,
    count(*) filter (where state = 'batched') as n_batched,
    sum(cost) filter (where not is_fresh) as reused_cost,
    count(*) filter (where state is null and cost is null) as n_unpriced
from found
group by run_id;
