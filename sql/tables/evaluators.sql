-- One row per version of a user's evaluator file.
create table evaluators (
    evaluator varchar,  -- the file's stem and a hash of its text
    query varchar,
    primary key (evaluator)
);

-- In a study:
from stored.evaluators semi join plans using (evaluator)
