-- One row per run and outcome of its latest plan, with the time when that version was first named.

with named as (
    select run_id, unnest(outcomes) as outcome_id, planned_at from plans
),

first_named as (
    select run_id, outcome_id, min(planned_at) as named_at from named group by all
)

select
    run_id,
    outcome_id,
    regexp_replace(outcome_id, '@[^@]*$', '') as outcome,
    list_position(outcomes, outcome_id) as place,
    named_at
from first_named
inner join runs using (run_id)
where place is not null
