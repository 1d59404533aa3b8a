-- nullif is a macro that would compute its argument twice.
create macro non_empty(text) as list_filter([text], lambda found: found <> '')[1];

create macro reasoning_tag() as '(?:think|thinking|thought|reasoning|scratchpad)';

-- Nearly all of a reasoning model's reply is one opening block. Cutting that off by position spares
-- the regular expressions below from reading it.
create macro after_opening_reasoning(text) as case
    when contains(text, '</think>')
        and (starts_with(text, '<think>') or not contains(text, '<think>'))
        then array_to_string(string_split(text, '</think>')[2:], '</think>')
    else text
end;

-- The text outside reasoning blocks, whether closed, cut off, or opened by the chat template.
create macro without_reasoning(text) as case
    when regexp_matches(text, '<[/|]?(?i:think|thought|reasoning|scratchpad|begin_of|channel)')
        or contains(text, 'THINK]')
    then text
        -- Other model families' delimiters become <think> tags.
        .regexp_replace('\[(/?)THINK\]', '<\1think>', 'g')
        .regexp_replace('<\|(?:begin_of_thought\|>|channel\|>analysis)', '<think>', 'g')
        .regexp_replace('<\|(?:end_of_thought|channel\|>final<\|message)\|>', '</think>', 'g')
        .regexp_replace(
            '(?is)<' || reasoning_tag() || '>.*?(?:</' || reasoning_tag() || '>|$)', e'\n', 'g'
        )
        .regexp_replace('(?is)^.*</' || reasoning_tag() || '>', '')
    else text
end;

-- Both steps in one, for users' evaluators. The lambda keeps the first from being expanded twice.
create macro visible_text(text) as
list_transform([after_opening_reasoning(text)], lambda rest: without_reasoning(rest))[1];

-- RE2 cannot count, so braces are unrolled. Past that depth a box runs to its line's last brace.
create macro box_pattern() as
'\\(?:boxed|fbox|framebox) *\{'
|| repeat('(?:[^{}\\]|\\(?s:.)|\{', 12) || '.*' || repeat('\})*', 12) || '\}';

create macro marker_pattern() as
-- "Final answer", then "is", a colon, a dash or a new line.
'(?:final (?:answer|result)s?[*_} ]*(?:(?:is|are)\b[*_ ]*:?|[:：=]|\r?\n|[-–—] )'
-- "Answer:" at the start of a line or sentence.
|| '|(?:(?m:^)[\W_]*|[.!] +\**|correct |the |my )(?:answers?|option|choice)[*_} ]*[:：]'
-- An "Answer" heading, and the Chinese marker.
|| '|(?m:^)[#* ]+answer[* ]*\r?\n|答案[是为:：]+)';

-- Words that look like a statement and are not: a check, a step's title or a supposition.
create macro decoy_pattern() as
'(?:check|verif)\w* (?:of )?(?:the|my|our) (?:final )?answer'
|| '|(?:calculate|compute|determine|find) the final answer[*: ]*\r?\n'
|| '|(?:whether|if|suppose) the answer|if [^.,\n\\]*, the answer would'
|| '|#### *(?:step|check|verif)';

-- "Wait, ... it should be 7" takes back what was stated, if nothing follows it.
create macro correction_pattern() as
'\b(?:wait|actually|correction|oops)\b[^\n\\]*\b(?:it is|it''s|should be|makes it) ';

-- Each way to state an answer. With no capture group RE2 needs only its fast automaton.
create macro statement_pattern() as
-- Boxes in a row, joined by a comma, "and", "or" or a bullet, with no more than a name between.
'(?i)' || box_pattern()
|| '(?:(?:[\s$*]|\\[][() ,]|\\q?quad)*(?:[,;]|and\b|or\b|\n- |\\text\{[ ,]*(?:and|or) *\})'
|| '(?:[\s$*]|\\[][() ,]|\\q?quad|and|or|maybe|possibly|perhaps|\w+ *=|the [a-z ]+ is)*'
|| box_pattern() || ')*'
|| '|\\boxed +[^\s${]+|' || decoy_pattern()
-- A marker, then starred lines, displayed maths, a list of lines or one line.
|| '|' || marker_pattern() || '(?:(?:[*_: ]*\r?\n)?\s*(?:\* .*\n\s*)+\* .*'
|| '|(?:[\s*_:]|```\w*)*(?:.*:[* ]*\r?\n\s*)?'
|| '(?:\\\[(?:[^\\]|\\[^][]|\\\\\[)*\\\]|\$\$[^$]+\$\$'
|| '|.*\\begin\{(?:[^\\]|\\[^be]|\\b[^e])*\\end\{.*|(?:[-•] .*\n\s*)+[-•] .*'
|| '|1\. .*(?:\n\s*\d\. .*)+|\$?[a-z] ?=.*(?:\n\$?[a-z] ?=.*)+|[^\s*_:].*))'
-- In running prose, only when something like a value follows.
|| '|\b(?:answer(?: to (?:the|this) \w+)?|correct (?:option|choice)) '
|| '(?:is|should be|must be|would be)[\s*:]+'
|| '(?:[-−+\d$\\(\[√π∞]|(?-i:[A-J]\b)|option|yes\b|no\b|true\b|false\b|approx|about \d).*'
|| '|' || correction_pattern() || '[-$*]*\d[\d,./]*[$*.!\s]*$'
|| '|<answer>(?:[^<]|<[^a/])*</answer>'
-- A JSON key, then a string, a list, a flat object or a bare value.
|| '|["''](?:final[_ ]?)?answer["'']\s*:\s*'
|| '(?:"(?:[^"\\]|\\.)*"|''[^'']*''|\[.*\]|\[[^]]*\]|\{[^{}]*\}|[^\s,}]+)'
-- Four hashes also open a Markdown heading, so words count only on the last line.
|| '|#### *[-+$\\]*[\d.,/]*\d[%.$]* *\r?(?m:$)|#### *\S.*\s*$|(?m:^)A: .*\s*$';

-- A decoy, an empty box, a "<your answer>" or a "see above" states nothing.
create macro last_real(statements) as list_filter(statements, lambda found: not regexp_matches(
    found,
    '^\\\w+\{\s*\}$|: *<[a-z ]+>\W*$|(?i:see|as \w+) above\W*$|^(?i:' || decoy_pattern() || ')'
))[-1];

-- The end of a response nearly always holds the answer, and is much quicker to search.
create macro last_statement(text) as coalesce(
    last_real(regexp_extract_all(substring(text, -400), statement_pattern())),
    last_real(regexp_extract_all(text, statement_pattern()))
);

create macro unboxed(boxes) as
array_to_string(list_transform(boxes, lambda box: box[strpos(box, '{') + 1:-2]), ', ');

create macro stated_value(statement) as non_empty(trim(case
    when contains(statement, 'box') and regexp_matches(statement, box_pattern())
        -- A value offered beside the box is a hedge, and stays in view.
        and not regexp_matches(statement, '\}[$\\) (,]* or (?:\w+ )?[$\\( ]*-?\d')
        then unboxed(regexp_extract_all(statement, box_pattern()))
    -- A JSON value loses its key, its quotes and its doubled backslashes.
    when statement[1] in ('"', '''') and regexp_matches(statement, '(?i)^.[a-z_ ]+["'']\s*:') then
        statement.regexp_replace('^[^:]*:\s*["'']?|["'']$', '', 'g').replace('\\', '\')
    -- "Answer: 42!" stays a sentence, in which the checker tries "!" both ways.
    when suffix(statement, '!') and regexp_matches(statement, '^[A-Za-z ]+:? \d+!$') then statement
    else statement
        -- Of two answers on one line, the later stands.
        .regexp_replace('(?i)^.*[.,!?] .*\banswer(?::| is)([ *]*[-\d$\\])', '\1')
        -- The marker goes, however often it is repeated.
        .regexp_replace(
            '(?i)^(?:(?:(?:the )?' || marker_pattern() || '|' || correction_pattern()
            || '|(?:the )?(?:answer|correct)[a-z ]*? (?:is|be)\b|####|<answer>|A:|\\boxed )'
            || '[\s*_:]*)+|</answer>',
            '', 'g'
        )
end, e' \t\r\n'));

-- With no stated answer: an opening yes or no, or a first paragraph that is one number or letter.
-- Else the last sentence that is not a sign-off.
create macro closing_prose(text) as coalesce(
    non_empty(regexp_extract(
        left(text, 12), '^\W*(?i:yes|no|true|false)[,.!*]|^(?:-?\d+|\(?[A-J]\)?)\n\n[^=+*/-]'
    ).split_part(e'\n', 1)),
    substring(text, -2000)
        -- Sign-offs, a line that checks the result, and code fences go.
        .regexp_replace(
            '(?i)(?:(?:i )?hope (?:this|that|it)|let me know|feel free|would you like|do you want'
            || '|(?:great|good) (?:job|luck)|happy \w+ing!|\\blacksquare|∎|\bq\.?e\.?d\b'
            || '|this (?:matches|confirms|agrees|makes sense)'
            || '|\n[*_ (]*(?:check|verification|note)[*_]*:).*|```',
            '', 'g'
        )
        -- Displayed maths, and the line after a colon, join the line that leads to them.
        .regexp_replace(
            '\s*\n\s*(\\\]|\$\$)|(\\\[|\$\$|:|\\\\|matrix\})\s*\n\s*|\s*\n\s*(\\end)',
            ' \1\2\3 ', 'g'
        )
        -- One sentence to a line.
        .regexp_replace('([^A-Z][.!?]) +([A-Z][a-z])', e'\\1\n\\2', 'g')
        .regexp_extract_all('.*[^\s[:punct:]].*')[-1]
        .trim()
);

-- The short answer of a gold, which may be a worked solution.
create macro gold_value(answer) as case
    when regexp_matches(answer, '(?i)box|answer|####') then coalesce(
        list_transform([last_statement(answer)], lambda found: stated_value(found))[1], answer
    )
    -- Two or more sentences with a number in them.
    when regexp_matches(answer, '(?s)^[A-Z][a-z]* .*[.\n]\s*[A-Z][a-z].*\d')
        then closing_prose(answer)
    else answer
end;
