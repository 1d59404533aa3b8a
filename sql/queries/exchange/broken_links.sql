-- One row per kind of fault in how the tables' rows hash and point to each other.
with faults as (
    select 'prompts do not match their hash' as fault, prompt_hash as example
    from prompts
    where sha256(prompt) is distinct from prompt_hash
    union all
    select 'trials have no prompt', run_id
    from trials
    anti join prompts using (prompt_hash)
    where run_id in (select run_id from runs where origin = 'planned')
    union all
    select 'trials have no problem', run_id
    from trials
    anti join problems using (dataset_checksum, row_index)
    union all
    select 'retrieved insights do not match their hash', insight_hash
    from retrieved_insights
    where sha256(skill_text) is distinct from insight_hash
    union all
    select 'trials have no retrieved insight', run_id
    from trials
    anti join retrieved_insights using (insight_hash)
    where insight_hash is not null
    union all
    select 'trials have no run', run_id from trials anti join runs using (run_id)
    union all
    select 'trials have no condition', run_id from trials anti join conditions using (run_id, k)
    union all
    select 'runs have no trial', run_id from runs anti join trials using (run_id)
    union all
    select 'job requests have no prompt', job_id from job_requests anti join prompts using (prompt_hash)
    union all
    select 'responses have no text', prompt_hash from responses where response_text is null
)

select fault, count(*) as n_rows, min(example) as example
from faults
group by fault
order by fault;
