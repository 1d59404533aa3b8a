-- One row for each of the first $n_rows problems of the dataset version $checksum.
select
    question_id,
    posed_question(passage, question, choices) as question,
    answer,
    array_to_string(accepted_answers, ' | ') as accepted,
    skill_text, topic, difficulty, metadata
from problems
where dataset_checksum = $checksum
order by row_index
limit $n_rows;
