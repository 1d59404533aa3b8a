create macro token_threshold(max_tokens, ratio) as
case when max_tokens is not null then greatest(1, floor(max_tokens * ratio))::bigint end;

-- Three letters that are no LaTeX command, or a character of another script.
create macro has_word(text) as regexp_matches(text, '(?:^|[ {])[A-Za-z]{3}|[^\x00-\x7f]');

create macro has_number_word(text) as regexp_matches(
    text,
    '(?i)\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen'
    '|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|half)\b'
);
