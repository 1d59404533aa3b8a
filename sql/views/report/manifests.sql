-- One row per run: all that is needed to say how its numbers came about, as JSON.
-- listed: report

with used as (
    select distinct run_id, prompt_hash, model_key, repeat_idx
    from trials
),

answered as (
    select
        used.run_id,
        responses.fetch_id,
        responses.reported_model as reported,
        responses.upstream_provider,
        responses.system_fingerprint,
        responses.model_digest,
        count(*) as n_responses,
        min(responses.fetched_at) as first_fetched_at,
        max(responses.fetched_at) as last_fetched_at
    from used
    inner join stored.responses using (prompt_hash, model_key, repeat_idx)
    group by all
),

models as (
    select
        answered.run_id,
        list(
            {
                'requested': runs.model,
                'reported': answered.reported,
                'upstream_provider': answered.upstream_provider,
                'system_fingerprint': answered.system_fingerprint,
                'model_digest': answered.model_digest,
                'fetch_id': answered.fetch_id,
                'n_responses': answered.n_responses,
                'first_fetched_at': answered.first_fetched_at,
                'last_fetched_at': answered.last_fetched_at
            }
            order by answered.first_fetched_at, answered.fetch_id, answered.reported
        ) as models
    from answered
    inner join runs using (run_id)
    group by all
),

contributions as (
    select
        contributed.run_id,
        -- A reused response's fetch is listed without the id of the run that started it.
        list(
            struct_update(
                fetches, run_id := if(fetches.run_id = contributed.run_id, fetches.run_id, null)
            )
            order by fetches.started_at
        ) as fetches
    from (select distinct run_id, fetch_id from answered) as contributed
    inner join stored.fetches using (fetch_id)
    group by all
),

labelled as (
    select
        run_id,
        md5(string_agg(
            concat(case_hash, labelled_by, label_is_correct), '' order by item_index, k, repeat_idx
        )) as labels_hash
    from trial_labels
    group by run_id
),

seeds as (
    select run_id, list(sampling_seed order by repeat_idx) as sampling_seeds
    from (select distinct run_id, repeat_idx, sampling_seed from trials)
    where sampling_seed is not null
    group by all
)

select
    runs.run_id,
    json_object(
        'run_id', runs.run_id,
        'origin', runs.origin,
        'planned_at', runs.planned_at,
        'git', runs.environment -> 'git',
        'irwh_git', runs.environment -> 'irwh_git',
        'python', runs.environment -> 'python',
        'packages', runs.environment -> 'packages',
        'config', runs.config,
        'config_sha256', runs.config_sha256,
        'dataset', {
            'name': runs.dataset,
            'version': left(runs.dataset_checksum, 12),
            'checksum': runs.dataset_checksum,
            'n_items': runs.n_items,
            'left_out': runs.selection
        },
        'scoring', {
            'evaluator': runs.evaluator, 'rules_version': rules_version(), 'labels': labels_hash
        },
        'seeds', {'seed': runs.seed, 'sampling_seeds': seeds.sampling_seeds},
        'model_key', runs.model_key,
        'models', coalesce(models.models, []),
        'fetches', coalesce(contributions.fetches, [])
    ) as manifest
from runs
left join models using (run_id)
left join contributions using (run_id)
left join labelled using (run_id)
left join seeds using (run_id)
