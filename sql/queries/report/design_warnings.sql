-- For each run, what a dry run should say about its sample.
with leaks as (
    select run_id, count(*) as n_leaked
    from leaking_items
    semi join leak_checked_runs using (run_id)
    group by run_id
)

select
    run_id,
    count(distinct first_item_index) as n_questions,
    count(*) - n_questions as n_repeated_rows,
    n_leaked,
    fields as biased_fields
from run_items
left join leaks using (run_id)
left join sample_biases using (run_id)
group by run_id, n_leaked, fields;
