-- One row for each of $run_ids: its requests by state, and the means of the responses that its model
-- has given. A request that an earlier run in the list also wants is shared. A job goes by the
-- responses of jobs with its purpose, and a run by those of runs.
with listed as (
    select unnest($run_ids::varchar[]) as run_id, generate_subscripts($run_ids::varchar[], 1) as place
),

uses as (
    select wanted_requests.*, coalesce(purpose, '') as purpose
    from wanted_requests
    left join jobs on job_id = run_id
),

wanted as (
    select
        run_id, prompt_hash, model_key, repeat_idx,
        any_value(prompt_chars) as prompt_chars,
        any_value(purpose) as purpose,
        listed.place > min(listed.place) over (partition by prompt_hash, model_key, repeat_idx)
            as is_shared
    from uses
    inner join listed using (run_id)
    group by run_id, prompt_hash, model_key, repeat_idx, listed.place
),

counted as (
    select
        run_id,
        model_key,
        purpose,
        count(*) filter (where state in ('pending', 'failed') and not is_shared) as n_needed,
        count(*) filter (where state = 'stored') as n_stored,
        count(*) filter (where state = 'batched') as n_batched,
        count(*) - n_needed - n_stored - n_batched as n_shared,
        coalesce(sum(prompt_chars) filter (where state in ('pending', 'failed') and not is_shared), 0)
            as chars
    from wanted
    inner join request_states using (prompt_hash, model_key, repeat_idx)
    group by run_id, model_key, purpose
),

observed as (
    select
        model_key,
        purpose,
        count(completion_tokens) as n_observed,
        sum(prompt_tokens) / sum(prompt_chars) filter (where prompt_tokens is not null)
            as tokens_per_char,
        avg(completion_tokens) as output,
        avg(cost) as paid
    from (from bills where outcome = 'response' and model_key in (select model_key from counted))
    inner join (select distinct prompt_hash, prompt_chars, purpose from uses) using (prompt_hash)
    group by model_key, purpose
)

-- A job may have no requests.
select
    run_id,
    coalesce(n_needed, 0) as n_needed,
    coalesce(n_stored, 0) as n_stored,
    coalesce(n_batched, 0) as n_batched,
    coalesce(n_shared, 0) as n_shared,
    coalesce(chars, 0) as chars,
    coalesce(n_observed, 0) as n_observed,
    tokens_per_char,
    output,
    paid
from listed
left join counted using (run_id)
left join observed using (model_key, purpose)
order by place;
