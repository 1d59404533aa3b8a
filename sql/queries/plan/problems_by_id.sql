-- The problems of a dataset version that have one of the ids in a JSON list.
select question_id, row_index, question_key, skill_text is not null
from with_question_keys('problems')
where dataset_checksum = ? and question_id in (select unnest(?::json::varchar[]));
