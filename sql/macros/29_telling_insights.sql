-- Whether an insight gives an answer away. Each `source` has the columns of `problems`.

-- The original tool's rule, which answer_leakage: substring asks for.
create macro holds_answer(insight, gold) as
length(gold) <= 40 and contains(lower(insight), lower(gold));

-- The rows whose insight states their answer. Single characters, yes/no and true/false, list
-- numbers and values that the question holds too give nothing away. This decides which items are
-- drawn, so it cannot change.
create macro plainly_stated_answers(source) as table
with lowered as (
    select
        dataset_checksum,
        row_index,
        concat_ws(' ', passage, question) as question,
        lower(skill_text) as insight,
        lower(trim(gold_value(gold_text(answer, choices)), ' $.')) as gold
    from query_table(source)
    where skill_text is not null
),

suspects as (
    select *
    from lowered
    where contains(insight, gold)
        and not regexp_full_match(gold, '.?|\(\pL\)|yes|no|true|false')
)

select dataset_checksum, row_index, gold as stated_answer
from suspects
where case
    -- The regex is compiled for each row, so the cheap test must come first.
    when contains(insight, gold) then
        has_token(
            regexp_replace(insight, '(?m)^[\s*#]*(?:step\s*|\()?\d{1,2}[.):][\s*]', ' ', 'g'), gold
        )
        and not has_token(lower(question), gold)
end;

-- The rows whose insight states their answer, however short that is or however it is written.
-- The source also has `insight_hash`, which tells apart the insights of one problem.
create macro stated_answers(source) as table
with golds as (
    select
        dataset_checksum,
        row_index,
        insight_hash,
        skill_text,
        concat_ws(' ', passage, question) as asked,
        -- A choice can be given away by its letter or by its text.
        unnest(list_distinct(list_concat([answer, gold_text(answer, choices)], accepted_answers)))
            as written
    from query_table(source)
    where skill_text is not null
),

drawn as (
    select * exclude (skill_text, asked, written), [gold_value(written), skill_text, asked] as texts
    from golds
),

-- One spelling for the gold, the insight and the question.
respelled as materialized (
    select
        dataset_checksum,
        row_index,
        insight_hash,
        [
            lower(text)
            .replace('−', '-').replace('π', '\pi').replace('√', '\sqrt')
            .regexp_replace('\\boxed\{([^{}]*)\}', ' answer: \1;', 'g')
            .replace('\boxed', ' answer: ')
            -- Markup, quotes, and the signs for degrees and per cent.
            .regexp_replace(
                '\\(?:left|right|displaystyle|text\w*|math\w+|mbox)\b|\\[][()!,;$%]|\^\{?\\circ\}?'
                || '|\*\*|[$`"“”°%]',
                '', 'g'
            )
            .regexp_replace('\banswer +- ', 'answer: ', 'g')
            -- Thousands separators.
            .regexp_replace('(\d)(?:,|\{,\})(\d{3})(?:(?:,|\{,\})(\d{3}))?\b', '\1\2\3', 'g')
            -- A fraction is a/b, and a root has no brackets.
            .regexp_replace(
                '\\[dt]?frac *(?:\{((?:[^{}]|\{[^{}]*\})*)\}|(\d)) *(\d)?', '\1\2/\3', 'g'
            )
            .regexp_replace('sqrt\((\w+)\)', 'sqrt\1', 'g')
            .regexp_replace('[\\{}]', '', 'g')
            -- Spaces beside operators and inside brackets.
            .regexp_replace(' *([+/^=,]) +| +([+/^=)\]])|([(\[]) +|(\S) +(-) +', '\1\2\3\4\5', 'g')
            for text in texts
        ] as texts
    from drawn
),

parts as (
    select
        dataset_checksum,
        row_index,
        insight_hash,
        regexp_replace(trim(texts[1], e' .\n'), '^\((\pL)\)$|^\pL=(.+)$', '\1\2') as gold,
        texts[2] as insight,
        texts[3] as question,
        -- Where the insight announces an answer: all that follows each announcement.
        string_split(
            regexp_replace(
                insight,
                '(?:\b(?:answer|result|solution|(?:correct|right) (?:option|choice|value))s?'
                || '(?: (?:to|of|for) (?:\pL+ ){0,2}\pL+| here)?'
                || '(?: (?:is|are|was|equals|(?:should|must|will|would) be'
                || '|(?:comes|works|turns) out (?:to be|to|as))\b:?| ?[:=]| ?(?:[–—→]|->))'
                || '|####|\byou(?: should| will|''ll) (?:get|obtain|find|end up with|arrive at)\b)'
                || '\s*(?:(?:just|simply|exactly|therefore|equal to|option|choice) )*',
                chr(1), 'g'
            ),
            chr(1)
        )[2:] || regexp_extract_all(insight, '(\S+) is the (?:\pL+ )?answer\b', 1)
        -- An insight that is nothing but the answer, or that ends by concluding it.
        || regexp_extract_all(
            insight,
            '(?:^|\b(?:so|thus|hence|therefore)\b[^.\n]*(?:=| is )'
            || '|\b(?:equals|gives|yields|get|obtain|comes to|it is|it''s) )\s*(\S+)\s*$',
            1
        ) as announced
    from respelled
),

candidates as (
    select
        * exclude (announced),
        flatten([
            [text, regexp_replace(text, '^\((\pL)\)|^\pL=', '\1')] for text in announced
        ]) as announced
    from parts
    where gold != ''
)

select distinct dataset_checksum, row_index, insight_hash
from candidates
where list_bool_or([
    starts_with(text, gold) and ends_value(text[length(gold) + 1:], gold)
    or abs(leading_number(text) - whole_number(gold)) < 1e-9
    for text in announced
])
-- Unannounced, a value must be long enough to be no accident, and must not be the question's.
or case
    -- The regex is compiled for each row, so the cheap tests must come first.
    when length(gold) > 2 and regexp_matches(gold, '\d') and contains(insight, gold)
        then has_token(insight, gold) and not has_token(question, gold)
end;
