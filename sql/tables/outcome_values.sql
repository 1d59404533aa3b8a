-- One row per answered trial and outcome: the number that it gave. This is disposable, and spares
-- `trial_outcomes` from reading the replies again.
-- partition: run_id
-- cache: true
create table outcome_values (
    run_id varchar,
    item_index bigint,
    k integer,
    repeat_idx integer,
    outcome_id varchar,
    fetch_id varchar,  -- of the response that was measured, or empty if it has none
    value double,  -- null if the outcome gave no usable number
    primary key (run_id, item_index, k, repeat_idx, outcome_id, fetch_id)
);

-- In a study:
from stored.outcome_values semi join stored.open_runs using (run_id)
