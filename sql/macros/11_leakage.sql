-- Whether `text` holds `token` whole: 12 is not in 112, 1.12, 12.5, 12,000, 12/7 or -12.
create macro has_token(text, token) as regexp_matches(
    text,
    '(?:^|[^\pL\pN_.,/^-]|(?:^|\PN)[.,]|[\pL\pN]-)'
    || regexp_escape(token)
    || '(?:$|[^\pL\pN_.,/^]|[.,](?:$|\PN))'
);
