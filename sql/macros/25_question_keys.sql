-- Rows of `problems` with their `question_key`. Two problems are the same question, in one file or
-- in two, if they have the same key. It follows the text without regard to case and white space,
-- since ids such as row_0 differ in meaning between files.
create macro with_question_keys(source) as table
with folded as (
    select
        *,
        -- Plain spaces go first, as that is much faster.
        regexp_replace(
            replace(lower(question_identity(passage, question, choices)), ' ', ''),
            '[\s\pZ\x0b\x1c-\x1f\x85]+', '', 'g'
        ) as text
    from query_table(source)
)

select
    * exclude (text),
    coalesce(text != '', false) as has_text,
    md5_number(if(has_text, text, concat(question_id, ' ', answer))) as question_key
from folded;
