-- One row per job: its requests that are done, failed and pending, and its own fetches' attempts and
-- cost.

select
    job_id,
    purpose,
    study,
    label,
    n_wanted as n_requests,
    fetch_totals.* exclude (run_id, n_wanted),
    planned_at
from jobs
inner join fetch_totals on run_id = job_id
