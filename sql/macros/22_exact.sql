-- The original tool's rules: the last box, else the last answer marker, else the last line.
create macro exact_answer(text) as non_empty(trim(coalesce(
    case when contains(text, '\boxed{') then
        non_empty(regexp_extract('\boxed{' || split_part(text, '\boxed{', -1), box_pattern()))[8:-2]
    end,
    regexp_replace(
        coalesce(
            regexp_extract_all(substring(text, -200), '(?i)(?:answer *:|the answer is)\s*.+')[-1],
            regexp_extract_all(text, '(?i)(?:answer *:|the answer is)\s*.+')[-1]
        ),
        '(?i)^.*(?:answer *:|the answer is:?)', ''
    ),
    -- rtrim would decode the whole response.
    split_part(regexp_replace(text, '\s+$', ''), e'\n', -1)
), e' \t\r\n'));

create macro exact_form(text) as case
    when regexp_full_match(text, '[-\d/]+') then text
    else lower(text)
        .regexp_replace('\\(?:left|right|[][()])|[$\s]', '', 'g')
        .regexp_replace('\\text\{([^{}]*)\}', '\1', 'g')
        .regexp_replace('\\frac\{([^{}]*)\}\{([^{}]*)\}', '\1/\2', 'g')
        .rtrim('.,;:')
end;

-- A choice letter at the start: (b), b), b. or b alone, bold or not.
create macro exact_letter(form) as
regexp_extract(form, '^(?:\\textbf\{|\\mathrm\{)?(?:\([a-e]\)|[a-e](?:$|[).:}]))')
    .non_empty()
    .regexp_replace('\\\w+|\W', '', 'g');
