-- One row per version of an outcome's file.
create table outcomes (
    outcome_id varchar,  -- the file's stem and a hash of its text
    query varchar,
    primary key (outcome_id)
);

-- In a study:
from stored.outcomes
semi join (select unnest(outcomes) as outcome_id from plans) using (outcome_id)
