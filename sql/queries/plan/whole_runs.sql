-- Those of some runs that have all their conditions, trials and prompts. Dropping damaged parts can
-- leave a run without some of them.
with own_trials as materialized (
    select run_id, prompt_hash, insight_hash
    from trials
    where run_id in (select unnest($run_ids::varchar[]))
),

counted as (
    select run_id, count(*) as n_trials from own_trials group by run_id
),

designs as (
    select run_id, count(*) as n_conditions from conditions group by run_id
)

select run_id, n_items, selection
from runs
inner join counted using (run_id)
inner join designs using (run_id)
where n_conditions = json_array_length(config, 'k_values')
    and n_trials = n_items * repeats * n_conditions
    and run_id not in (select run_id from own_trials anti join prompts using (prompt_hash))
    and run_id not in (
        select run_id from own_trials anti join retrieved_insights using (insight_hash)
        where insight_hash is not null
    );
