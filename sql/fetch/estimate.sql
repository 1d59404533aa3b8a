-- One row: a run's responses by state, and the means of those that its model has given.
with wanted as (
    select
        prompt_hash,
        repeat_idx,
        any_value(prompt_chars) as prompt_chars,
        bool_or(run_id = $run_id) as is_own,
        bool_or(run_id in $earlier::varchar[]) as is_shared
    from trials
    where model_key = $model_key
    group by all
),

states as (
    select
        wanted.*,
        stored.* exclude (prompt_hash, repeat_idx),
        case
            when not is_own then null
            when stored.prompt_hash is not null then 'stored'
            when held.prompt_hash is not null then 'batched'
            when is_shared then 'shared'
            else 'needed'
        end as state
    from wanted
    left join (
        select prompt_hash, repeat_idx, prompt_tokens, completion_tokens, cost
        from responses
        where model_key = $model_key
    ) as stored using (prompt_hash, repeat_idx)
    left join (
        select distinct prompt_hash, repeat_idx from batched where model_key = $model_key
    ) as held using (prompt_hash, repeat_idx)
)

select
    count(*) filter (where state = 'needed') as n_needed,
    count(*) filter (where state = 'stored') as n_stored,
    count(*) filter (where state = 'batched') as n_batched,
    count(*) filter (where state = 'shared') as n_shared,
    coalesce(sum(prompt_chars) filter (where state = 'needed'), 0) as chars,
    count(completion_tokens) as n_observed,
    sum(prompt_tokens) / sum(prompt_chars) filter (where prompt_tokens is not null)
        as tokens_per_char,
    avg(completion_tokens) as output,
    avg(cost) as paid
from states;
