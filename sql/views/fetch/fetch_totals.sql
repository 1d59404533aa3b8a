-- One row per run or job: its trials or requests by state, and the attempts of its own fetches.

with progress as (
    select
        run_id,
        count(*) as n_wanted,
        count(*) filter (where state is null) as n_done,
        count(*) filter (where state = 'failed') as n_failed,
        count(*) filter (where state in ('pending', 'batched')) as n_pending,
        count(*) filter (where state = 'batched') as n_batched
    from wanted_requests
    left join missing_requests using (prompt_hash, model_key, repeat_idx)
    group by run_id
),

attempts as (
    select
        run_id,
        sum(cost) as spent,
        count(*) filter (where cost is null and outcome != 'failure') as n_unpriced,
        attempt_totals(outcome, is_bill_unknown, latency_s) as totals
    from bills
    inner join stored.fetches using (fetch_id)
    group by run_id
)

select
    progress.*,
    spent,
    coalesce(n_unpriced, 0) as n_unpriced,
    coalesce(totals.n_attempts, 0) as n_attempts,
    coalesce(totals.n_failed_attempts, 0) as n_failed_attempts,
    coalesce(totals.n_unknown_bills, 0) as n_unknown_bills,
    totals.median_latency_s,
    totals.max_latency_s
from progress
left join attempts using (run_id)
