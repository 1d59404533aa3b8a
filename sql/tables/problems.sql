-- One row per problem in a dataset version.
-- partition: dataset_checksum
-- long text: question, answer, skill_text, metadata
-- listed: load
create table problems (
    dataset_checksum varchar,
    row_index bigint,  -- place in the file, from 0
    question_id varchar,
    question varchar,
    answer varchar,
    skill_text varchar,  -- the insight; null where the row has none
    topic varchar,
    difficulty varchar,
    metadata json,  -- the row's other fields
    primary key (dataset_checksum, row_index)
);

-- In a study:
-- A dataset version stays whole, so that its checksum holds.
from stored.problems semi join runs using (dataset_checksum)
