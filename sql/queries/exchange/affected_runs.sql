-- Incoming runs with trials for which this warehouse holds another response than theirs.
with contested as (
    select theirs.prompt_hash, theirs.model_key, theirs.repeat_idx
    from computed.incoming_responses as theirs
    inner join main.responses as ours using (prompt_hash, model_key, repeat_idx)
    where theirs.fetch_id is distinct from ours.fetch_id
)

select run_id, count(*) as n_trials
from computed.incoming_trials
semi join contested using (prompt_hash, model_key, repeat_idx)
group by run_id
order by run_id;
