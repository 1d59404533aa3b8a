-- The first line before $end that is not a row of the original tool's results.
select min(line_number)
from computed.old_texts
where line_number < $end and (
    line is null or json_type(line) != 'OBJECT'
    or (line ->> 'question_id') is null or (line ->> 'gold_answer') is null
    or try_cast(line ->> 'k' as integer) is null
);
