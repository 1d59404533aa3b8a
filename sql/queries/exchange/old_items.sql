-- One row per item in `old_rows`, as a problem. Its insight is the one that the item was shown.
select
    row_number() over (order by min(item_index), question_id) - 1 as row_index,
    question_id,
    coalesce(max(question), '') as question,
    max(gold_answer) as answer,
    nullif(max(skill_text), '') as skill_text,
    max(topic) as topic,
    max(difficulty) as difficulty,
    '{}'::json as metadata
from computed.old_rows
inner join computed.old_texts using (line_number)
group by question_id
order by row_index;
