-- nullif is a macro that would compute its argument twice.
create macro non_empty(text) as list_filter([text], lambda found: found <> '')[1];

create macro reasoning_tag() as '(?:\w+:)?(?:think|thinking|thought|reasoning|scratchpad)';

-- Nearly all of a reasoning model's reply is one opening block. Cutting that off by position spares
-- the regular expressions below from reading it.
create macro after_opening_reasoning(text) as case
    when contains(text, '</think>')
        and (starts_with(text, '<think>') or not contains(text, '<think>'))
        then array_to_string(string_split(text, '</think>')[2:], '</think>')
    else text
end;

-- The delimiters that other model families use in place of <think> and </think>. Here and below,
-- strings on successive lines are one string to the parser, and so cost nothing to bind.
create macro reasoning_opener() as
'\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING|inner_prefix|think)\|>'
'|<\|channel\|?>(?:analysis|thought)'
-- Harmony's channel, from a server that strips its tokens.
'|^analysis[A-Z]';

create macro reasoning_closer() as
'\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING|inner_suffix|/think)\|>'
'|<\|channel\|>final<\|message\|>|<channel\|>'
'|assistantfinal';

-- The text outside reasoning blocks, whether closed, cut off, or opened by the chat template.
create macro without_reasoning(text) as case
    when regexp_matches(
        text,
        '<[/|]*(?:\w+:)?(?i:think|thought|reasoning|scratchpad|begin_of|channel|inner_|\w+_th)'
    )
        or contains(text, 'THINK]') or contains(text, '▷')
        or starts_with(text, 'analysis')
    then text
        .regexp_replace(reasoning_opener(), '<think>', 'g')
        .regexp_replace(reasoning_closer(), '</think>', 'g')
        .regexp_replace(
            concat('(?is)<', reasoning_tag(), '>.*?(?:</', reasoning_tag(), '>|$)'), e'\n', 'g'
        )
        .regexp_replace(concat('(?is)^.*</', reasoning_tag(), '>'), '')
    else text
end;

-- A token that ends a turn, where a server leaves it in the text.
create macro end_token() as
'<[|｜][\w▁]+[|｜]>|<(?:end_of_turn|turn\||/s|(?:\w+:)?eos)>|\[\|endofturn\|\]';

-- Both steps in one, for users' evaluators. The lambda keeps the first from being expanded twice.
create macro visible_text(text) as
list_transform([after_opening_reasoning(text)], lambda rest: without_reasoning(rest))[1];

-- RE2 cannot count, so braces are unrolled. Past that depth a box runs to its line's last brace.
create macro box_pattern() as concat(
    '\\(?:boxed|fbox|framebox) *\{',
    repeat('(?:[^{}\\]|\\(?s:.)|\{', 12), '.*', repeat('\})*', 12),
    '\}'
);

create macro marker_pattern() as
-- "Final answer", then "is", a colon, a dash or a new line.
'(?:final (?:answer|result)s?[*_} ]*(?:(?:is|are)\b[*_ ]*:?|[:：=]|\r?\n|[-–—] )'
-- "Answer:" at the start of a line or sentence.
'|(?:(?m:^)[\W_]*|[.!] +\**|correct |the |my )(?:answers?|option|choice)[*_} ]*[:：]'
-- An "Answer" heading.
'|(?m:^)[#* ]+answer[* ]*\r?\n'
-- "Answer" in other languages, then a colon or "is".
'|(?:antwort|réponse|respuesta|resposta|risposta|jawaban|jibu|cevap|đáp án|ответ'
'|答え|정답|उत्तर|উত্তর|الإجابة|الجواب|คำตอบ)(?: (?:finale?|correct[ae]|akhir|النهائية))?'
'(?:[* ]*[:：]| (?:ist|lautet|est|es|é|è|adalah) |は|은)'
'|答案(?:[是为:：]+|选)|故选)';

-- Words that look like a statement and are not.
create macro decoy_pattern() as
-- A check, or a step's title.
'(?:check|verif)\w* (?:of )?(?:the|my|our) (?:final )?answer|#### *(?:step|check|verif)'
'|(?:calculate|compute|determine|find) the final answer[*: ]*\r?\n'
-- A supposition.
'|(?:whether|if|suppose) the answer|if [^.,\n\\]*, the answer would'
-- A marker that opens the working.
'|(?m:^)answer: let(?:''s| us| me)';

-- "Wait, ... it should be 7" takes back what was stated, if nothing follows it.
create macro correction_pattern() as
'\b(?:wait|actually|correction|oops)\b[^\n\\]*\b(?:it is|it''s|should be|makes it) ';

-- Boxes in a row form a list.
create macro boxes_pattern() as concat(
    box_pattern(),
    -- Spacing, then a comma, "and", "or" or a bullet.
    '(?:(?:[\s$*]|\\[][() ,]|\\q?quad)*(?:[,;]|and\b|or\b|\n- |\\text\{[ ,]*(?:and|or) *\})'
    -- No more than a hedge or a name before the next box.
    '(?:[\s$*]|\\[][() ,]|\\q?quad|and|or|maybe|possibly|perhaps|\w+ *=|the [a-z ]+ is)*',
    box_pattern(),
    ')*|\\boxed +[^\s${]+'
);

-- What follows a marker.
create macro marked_value_pattern() as
-- Starred lines.
'(?:(?:[*_: ]*\r?\n)?\s*(?:\* .*\n\s*)+\* .*'
-- Or else, after any padding and a line that ends in a colon:
'|(?:[\s*_:]|```\w*)*(?:.*:[* ]*\r?\n\s*)?'
-- displayed maths,
'(?:\\\[(?:[^\\]|\\[^][]|\\\\\[)*\\\]|\$\$[^$]+\$\$'
-- a LaTeX environment,
'|.*\\begin\{(?:[^\\]|\\[^be]|\\b[^e])*\\end\{.*'
-- lines with bullets, numbers or "x =",
'|(?:[-•] .*\n\s*)+[-•] .*|1\. .*(?:\n\s*\d\. .*)+|\$?[a-z] ?=.*(?:\n\$?[a-z] ?=.*)+'
-- or one line.
'|[^\s*_:].*))';

-- "The answer is" in running prose counts only when something like a value follows.
create macro prose_answer_pattern() as
'\b(?:answer(?: to (?:the|this) \w+)?|correct (?:option|choice)) (?:is|should be|must be|would be)'
'(?:[\s*:]+(?:'
    -- A number or a formula.
    '[-−+\d$\\(\[√π∞]|approx|about \d'
    -- An option, or a yes or no.
    '|(?-i:[A-J]\b)|option|yes\b|no\b|true\b|false\b'
    -- Brackets alone.
    '|[])}<>][][(){}<> ]*\.?(?m:$)'
-- After a colon, a name or one word.
')|:[* ]*(?:(?-i:[A-Z])|[a-z-]+[*. ]*(?m:$))).*';

-- A JSON key, then a string, a list, a flat object or a bare value.
create macro json_answer_pattern() as
'["''](?:final[_ ]?)?answer["'']\s*:\s*'
'(?:"(?:[^"\\]|\\.)*"|''[^'']*''|\[.*\]|\[[^]]*\]|\{[^{}]*\}|[^\s,}]+)';

-- Four hashes also open a Markdown heading, so words count only on the last line.
create macro hashes_pattern() as '#### *[-+$\\]*[\d.,/]*\d[%.$]* *\r?(?m:$)|#### *\S.*\s*$';

-- Each way to state an answer. With no capture group RE2 needs only its fast automaton.
create macro statement_pattern() as concat(
    '(?i)', boxes_pattern(),
    '|', decoy_pattern(),
    '|', marker_pattern(), marked_value_pattern(),
    '|', prose_answer_pattern(),
    '|', correction_pattern(), '[-$*]*\d[\d,./]*[$*.!\s]*$'
    '|<answer>(?:[^<]|<[^a/])*</answer>'
    '|', json_answer_pattern(),
    '|', hashes_pattern(),
    '|(?m:^)A: .*\s*$'
);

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
            concat(
                '(?i)^(?:(?:(?:the )?', marker_pattern(), '|', correction_pattern(),
                '|(?:the )?(?:answer|correct)[a-z ]*? (?:is|be)\b|####|<answer>|A:|\\boxed )'
                '[\s*_:]*)+|</answer>'
            ),
            '', 'g'
        )
end, e' \t\r\n'));

-- What may follow an answer, up to the end of its line.
create macro sign_off_pattern() as
-- An offer of more help, or good wishes.
'(?i:(?:i )?hope (?:this|that|it)|let me know|feel free|would you like|do you want'
'|is there anything|(?:great|good) (?:job|luck)|happy \w+ing!'
-- The end of a proof.
'|\\blacksquare|∎|\bq\.?e\.?d\b'
-- A check of the result.
'|this (?:matches|confirms|agrees|makes sense)|\n[*_ (]*(?:check|verification|note)[*_]*:).*';

-- With no stated answer: an opening yes or no, or a first paragraph that is one number or letter.
-- Else the last sentence that is not a sign-off.
create macro closing_prose(text) as coalesce(
    non_empty(regexp_extract(
        left(text, 12),
        '^\W*(?i:yes|no|true|false)(?:[,.!*]|\n\n| [-–—])|^(?:-?\d+|\(?[A-J]\)?)\n\n[^=+*/-]'
    ).split_part(e'\n', 1)),
    substring(text, -2000)
        .regexp_replace(concat(sign_off_pattern(), '|```|', end_token()), '', 'g')
        -- Displayed maths, and the line after a colon, join the line that leads to them.
        .regexp_replace(
            '\s*\n\s*(\\\]|\$\$)|(\\\[|\$\$|:|\\\\|matrix\})\s*\n\s*|\s*\n\s*(\\end)',
            ' \1\2\3 ', 'g'
        )
        -- One sentence to a line.
        .regexp_replace('([^A-Z][.!?]) +([A-Z][a-z])', e'\\1\n\\2', 'g')
        .regexp_extract_all('.*[^\s[:punct:]].*|^[][(){}<> ]+$')[-1]
        .trim()
);

-- The short answer of a gold, which may be a worked solution.
create macro gold_value(answer) as case
    when regexp_matches(answer, '(?i)box|answer|####') then coalesce(
        list_transform(
            [last_real(regexp_extract_all(answer, statement_pattern()))],
            lambda found: stated_value(found)
        )[1],
        answer
    )
    -- Two or more sentences with a number in them.
    when regexp_matches(answer, '(?s)^[A-Z][a-z]* .*[.\n]\s*[A-Z][a-z].*\d')
        then closing_prose(answer)
    else answer
end;
