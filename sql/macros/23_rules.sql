create macro token_threshold(max_tokens, ratio) as
case when max_tokens is not null then greatest(1, floor(max_tokens * ratio))::bigint end;

-- Three letters that are no LaTeX command, or a character of another script.
create macro has_word(text) as regexp_matches(text, '(?:^|[ {])[A-Za-z]{3}|[^\x00-\x7f]');

create macro has_number_word(text) as regexp_matches(
    text,
    '(?i)\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen'
    '|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|half)\b'
);

-- The questions in which the checker may find a form that the answer must have.
create macro asks_for_form(question) as regexp_matches(
    question,
    '(?i)factor|product of|expand|simpl(?:if|est)|\bsort\b|ing order|scientific notation'
    '|as an? (?:\w+ )?(?:fraction|decimal|mixed number)'
);

-- Whether an answer such as 2.100 or 2,100 is the gold with its separator read the other way.
create macro has_ambiguous_separator(answer, gold) as
try_cast(
    regexp_extract(answer, '^[^\d-]*(-?[1-9]\d{0,2}[.,]\d{3})\D*$', 1)
        .replace('.', '').replace(',', '.')
    as double
) = try_cast(gold as double) is true;

-- A reply with no finish reason counts as cut off if it used all of its tokens.
create macro was_cut_off(reason, n_tokens, most_tokens, reasons) as
if(reason is null, coalesce(n_tokens >= most_tokens, false), list_contains(reasons, reason));
