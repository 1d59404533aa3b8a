-- One row per answered trial: the hash of its question, gold and reply, by which labels find it.
-- Hashing reads every reply, so this is filled only once there is a review or a label.
-- partition: run_id
-- cache: true
create table trial_cases (
    run_id varchar,
    item_index bigint,
    k integer,
    repeat_idx integer,
    fetch_id varchar,  -- of the response, or empty if it has none
    case_hash varchar,
    primary key (run_id, item_index, k, repeat_idx, fetch_id)
);

-- In a study:
from stored.trial_cases semi join stored.open_runs using (run_id)
