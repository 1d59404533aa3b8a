-- One row per problem of the study: the start of its question, and the text that is searched. A
-- passage is left out, since many questions can share one.
select
    dataset_checksum,
    row_index,
    left(question, 200) || if(length(question) > 200, '...', '') as opening,
    lower(concat_ws(
        e'\n', left(posed_question(null, question, choices), $most), left(answer, $most)
    )) as searched
from stored.problems
semi join run_items using (dataset_checksum, row_index);
