-- One row per pair of answers that SQL left open, and version of the checker that judged it.
create table verdicts (
    pair_hash varchar,  -- of the normalised gold, the normalised answer and the question's options
    version varchar,  -- a hash of the checker's code
    gold_normalized varchar,
    predicted_normalized varchar,
    is_correct boolean,
    rule varchar,
    is_doubtful boolean,
    primary key (pair_hash, version)
);

-- In a study:
from stored.verdicts semi join grades using (pair_hash)
