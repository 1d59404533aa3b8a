-- One row per run: its trials that are done, failed and pending, and what its own fetches cost.
-- listed: fetch

with progress as (
    select
        run_id,
        count(*) as n_trials,
        count(*) filter (where state is null) as n_done,
        count(*) filter (where state = 'failed') as n_failed,
        count(*) filter (where state in ('pending', 'batched')) as n_pending,
        count(*) filter (where state = 'batched') as n_batched
    from wanted_requests
    left join missing_requests using (prompt_hash, model_key, repeat_idx)
    group by run_id
),

by_fetch as (
    select
        fetch_id,
        sum(cost) as cost,
        count(*) filter (where cost is null and outcome != 'failure') as n_unpriced
    from bills
    group by fetch_id
),

spending as (
    select run_id, sum(cost) as spent, sum(n_unpriced)::bigint as n_unpriced
    from by_fetch
    inner join stored.fetches using (fetch_id)
    group by run_id
)

select
    run_id,
    experiment_name,
    label,
    origin,
    stop_when_decided,
    progress.n_trials,
    n_done,
    n_failed,
    n_pending,
    spent,
    coalesce(n_unpriced, 0) as n_unpriced,
    planned_at,
    n_batched,
    study,
    is_archived
from runs
left join progress using (run_id)
left join spending using (run_id)
