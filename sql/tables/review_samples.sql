-- One row per item of a random sample that was drawn for review.
create table review_samples (
    run_id varchar,
    sample_hash varchar,  -- of the sample's items; a run can have several samples
    item_index bigint,
    seed bigint,
    primary key (run_id, sample_hash, item_index)
);

-- In a study:
from stored.review_samples semi join stored.open_runs using (run_id)
