-- One row for each of the first $n_rows problems of the dataset version $checksum.
select question_id, question, answer, skill_text, topic, difficulty, metadata
from problems
where dataset_checksum = $checksum
order by row_index
limit $n_rows;
