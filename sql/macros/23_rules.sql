create macro token_threshold(max_tokens, ratio) as
case when max_tokens is not null then greatest(1, floor(max_tokens * ratio))::bigint end;

create macro has_number_word(text) as regexp_matches(
    text,
    '(?i)\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen'
    || '|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|half)\b'
);
