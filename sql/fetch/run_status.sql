-- One row per run and cause of failure: the responses that are still missing for that cause.
create view failure_causes as
with latest as (
    select
        prompt_hash,
        model_key,
        repeat_idx,
        arg_max({'kind': kind, 'status': status, 'message': message}, (failed_at, attempt)) as cause
    from failures
    anti join responses using (prompt_hash, model_key, repeat_idx)
    group by all
)

select
    trials.run_id,
    latest.cause.kind,
    latest.cause.status,
    count(*) as n_trials,
    mode(latest.cause.message) as message
from trials
inner join latest using (prompt_hash, model_key, repeat_idx)
group by all;

-- One row per run: its trials that are done, failed and pending, and what its own fetches cost.
create view run_status as
with progress as (
    select trials.run_id, count(*) as n_trials, count(responses.prompt_hash) as n_done
    from trials
    left join responses using (prompt_hash, model_key, repeat_idx)
    group by all
),

failed as (
    select run_id, sum(n_trials)::bigint as n_failed
    from failure_causes
    group by all
),

charges as (
    select fetch_id, sum(cost) as cost, count(*) - count(cost) as n_unpriced
    from responses
    group by all
    union all
    select fetch_id, sum(cost) as cost, 0 as n_unpriced from failures group by all
    union all
    select fetch_id, sum(cost) as cost, 0 as n_unpriced from alternate_responses group by all
),

spending as (
    select fetches.run_id, sum(charges.cost) as spent, sum(charges.n_unpriced)::bigint as n_unpriced
    from charges
    inner join fetches using (fetch_id)
    group by all
)

select
    runs.run_id,
    runs.experiment_name,
    runs.label,
    runs.origin,
    runs.stop_when_decided,
    progress.n_trials,
    progress.n_done,
    coalesce(failed.n_failed, 0) as n_failed,
    progress.n_trials - progress.n_done - coalesce(failed.n_failed, 0) as n_pending,
    spending.spent,
    coalesce(spending.n_unpriced, 0) as n_unpriced,
    runs.planned_at
from runs
inner join progress using (run_id)
left join failed using (run_id)
left join spending using (run_id);
