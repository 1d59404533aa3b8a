-- One row per response still to fetch, however many trials want it. Its `state` is pending, failed
-- or batched.
-- listed: fetch

select prompt_hash, model_key, repeat_idx, min(run_id) as run_id, count(*) as n_trials, state
from pending_trials
group by all
