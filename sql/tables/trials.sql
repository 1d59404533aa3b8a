-- One row per run, item, condition and repeat.
-- partition: run_id
-- listed: plan
create table trials (
    run_id varchar,
    item_index bigint,  -- place in the run's order, from 0
    question_id varchar,
    k integer,
    recipe varchar,
    repeat_idx integer,
    prompt_hash varchar,
    prompt_chars bigint,
    model_key varchar,
    dataset_checksum varchar,
    row_index bigint,  -- the item's row in `problems`
    skill_row_index bigint,  -- the row in `problems` that gave the insight; null with insight_hash
    skill_source_id varchar,
    retrieval_score double,
    other_source_id varchar,  -- the item that gave the `other` part
    seed bigint,  -- drew the items, their order and `other`
    sampling_seed bigint,  -- sent with the request; null if none is
    recorded_is_correct boolean,  -- the original tool's verdict, in imported runs
    insight_hash varchar,  -- the insight in `retrieved_insights`; from here on, null if it is not there
    skill_source_ids varchar[],  -- the library's id of each of its cards, the best first
    retrieval_scores double[],
    other_source_ids varchar[],
    primary key (run_id, item_index, k, repeat_idx)
);

-- In a study:
from stored.trials semi join stored.open_runs using (run_id)
