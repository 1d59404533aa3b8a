-- One row per run, the latest first: what it reads, and whether its model was last fetched for it.
with latest_fetches as (
    select arg_max(run_id, started_at) as run_id
    from fetches
    where via = 'direct'
    group by model_key
)

select
    run_id,
    model_key,
    dataset_checksum,
    dataset,
    coalesce(label, model, run_id) as label,
    factors,
    run_id in (from latest_fetches) is true as has_latest_fetch
from runs
order by planned_at desc, run_id;
