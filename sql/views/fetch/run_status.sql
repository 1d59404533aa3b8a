-- One row per run: its trials that are done, failed and pending, and its own fetches' attempts and
-- cost.
-- listed: fetch

select
    run_id,
    experiment_name,
    label,
    origin,
    stop_when_decided,
    n_wanted as n_trials,
    n_done,
    n_failed,
    n_pending,
    spent,
    n_unpriced,
    planned_at,
    n_batched,
    study,
    is_archived,
    n_attempts,
    n_failed_attempts,
    n_unknown_bills,
    median_latency_s,
    max_latency_s
from runs
left join fetch_totals using (run_id)
