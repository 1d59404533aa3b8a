-- One row per problem in a dataset version.
-- partition: dataset_checksum
-- long text: question, answer, skill_text, metadata, passage
-- listed: load
create table problems (
    dataset_checksum varchar,
    row_index bigint,  -- place in the file, from 0
    question_id varchar,
    question varchar,  -- the stem; posed_question(passage, question, choices) is all that is shown
    answer varchar,  -- a letter, where there are choices
    skill_text varchar,  -- the insight; null where the row has none
    topic varchar,
    difficulty varchar,
    metadata json,  -- the row's other fields
    passage varchar,  -- shown before the question
    choices varchar[],  -- the options, as shown under A, B, C ...
    accepted_answers varchar[],  -- any one of these is right; null where only `answer` is
    primary key (dataset_checksum, row_index)
);

-- In a study:
-- A dataset version stays whole, so that its checksum holds.
from stored.problems
semi join (select unnest([dataset_checksum, library_checksum]) as dataset_checksum from runs)
    using (dataset_checksum)
