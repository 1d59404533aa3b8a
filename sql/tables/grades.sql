-- One row per answered trial and evaluator: a disposable copy of the view `computed_grades`, which
-- spares `scores` from reading the replies again.
-- partition: run_id
-- cache: true
create table grades (
    run_id varchar,
    item_index bigint,
    k integer,
    repeat_idx integer,
    evaluator varchar,
    fetch_id varchar,  -- of the response that was graded, or empty if it has none
    outcome varchar,
    is_correct boolean,
    is_exact_match boolean,
    rule varchar,
    predicted_answer varchar,
    predicted_normalized varchar,
    gold_normalized varchar,
    pair_hash varchar,
    is_cut_off boolean,
    has_visible_text boolean,
    visible_output_tokens bigint,  -- null unless the reply has its reasoning inline
    has_stated_answer boolean,
    has_leaking_insight boolean,
    is_doubtful boolean,
    primary key (run_id, item_index, k, repeat_idx, evaluator, fetch_id)
);

-- In a study:
from stored.grades semi join stored.open_runs using (run_id)
