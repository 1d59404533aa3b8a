-- One row per run and transition label, with the number of items and repeats that have it.
-- needs: item_transitions
-- listed: summarise

with counted as (
    select run_id, transition_label as label, count(*) as n from item_transitions group by all
),

labels as (
    from unnest([
        'improved_by_repetition', 'hurt_by_repetition', 'stable_correct', 'stable_wrong', 'mixed'
    ]) with ordinality as listed (label, place)
)

select runs.run_id, labels.label, coalesce(counted.n, 0) as n, runs.label as model_label, dataset
from runs
cross join labels
left join counted on counted.run_id = runs.run_id and counted.label = labels.label
order by runs.run_id, labels.place
