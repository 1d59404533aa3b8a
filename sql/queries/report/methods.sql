-- One row per run: its manifest, its failed calls, and who decided its replies.
with holding_judges as (
    select case_hash, arg_max(judge_label, labelled_at) as judge_label
    from stored.labels
    where graded_by = 'model'
    group by case_hash
),

judges as (
    select run_id, list_sort(list(distinct judge_label)) as judges
    from trial_labels
    inner join holding_judges using (case_hash)
    where labelled_by = 'model' and judge_label is not null
    group by run_id
),

counts as (
    select
        run_id,
        count(*) filter (where outcome = 'failed') as n_failed,
        count(*) filter (where outcome = 'pending') as n_pending,
        count(*) filter (where graded_by = 'model') as n_by_judge,
        count(*) filter (where graded_by = 'person') as n_by_people
    from scores
    group by run_id
)

select run_id, manifest, counts.* exclude (run_id), coalesce(judges, []) as judges
from manifests
inner join counts using (run_id)
left join judges using (run_id);
