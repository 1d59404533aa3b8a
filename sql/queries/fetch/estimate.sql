-- One row for each of $run_ids: its requests by state, and the means of the responses that its model
-- has given. A request that an earlier run in the list also wants is shared.
with listed as (
    select unnest($run_ids::varchar[]) as run_id, generate_subscripts($run_ids::varchar[], 1) as place
),

wanted as (
    select
        run_id, prompt_hash, model_key, repeat_idx,
        any_value(prompt_chars) as prompt_chars,
        listed.place > min(listed.place) over (partition by prompt_hash, model_key, repeat_idx)
            as is_shared
    from wanted_requests
    inner join listed using (run_id)
    group by run_id, prompt_hash, model_key, repeat_idx, listed.place
),

counted as (
    select
        run_id,
        model_key,
        count(*) filter (where state in ('pending', 'failed') and not is_shared) as n_needed,
        count(*) filter (where state = 'stored') as n_stored,
        count(*) filter (where state = 'batched') as n_batched,
        count(*) - n_needed - n_stored - n_batched as n_shared,
        coalesce(sum(prompt_chars) filter (where state in ('pending', 'failed') and not is_shared), 0)
            as chars
    from wanted
    inner join request_states using (prompt_hash, model_key, repeat_idx)
    group by run_id, model_key
),

observed as (
    select
        model_key,
        count(completion_tokens) as n_observed,
        sum(prompt_tokens) / sum(prompt_chars) filter (where prompt_tokens is not null)
            as tokens_per_char,
        avg(completion_tokens) as output,
        avg(cost) as paid
    from (from bills where outcome = 'response' and model_key in (select model_key from counted))
    inner join (select distinct prompt_hash, prompt_chars from wanted_requests) using (prompt_hash)
    group by model_key
)

select
    * exclude (model_key, place) replace (coalesce(n_observed, 0) as n_observed)
from listed
inner join counted using (run_id)
left join observed using (model_key)
order by place;
