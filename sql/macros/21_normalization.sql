-- Each step removes differences of presentation only. Letters keep their case.
create macro without_markup(text) as text
    -- A file saved without escapes has a form feed where \frac had its \f.
    .replace(e'\frac', '\frac').replace(e'\text', '\text').replace(e'\times', '\times')
    -- A sentence with one bold number, and no other number or "or", gives that number.
    .regexp_replace('^[A-Za-z][^*]* \*\*([^*]*\d[^*]*)\*\*(?:[^*\do]|[^ *\d]o|o[^r*\d])*$', '\1')
    -- Python's power.
    .regexp_replace('(\w)\*\*(-?[\w(])|(\))\*\*(-?[\d(])', '\1\3^\2\4', 'g')
    -- A command whose backslash was escaped twice.
    .regexp_replace(
        '\\\\(d?frac|sqrt|pi|text|left|right|big|cdot|times|infty|ln|log|sin|cos|tan)', '\\\1', 'g'
    )
    -- LaTeX's thousands separators.
    .regexp_replace('(\d)(?:,\\!|\{,\}|\\,) ?(\d{3})', '\1\2', 'g')
    -- Bullets, numbered lines and lines of "x = 1" become a list.
    .regexp_replace('^1\. (.*\n\s*2\. )', '\1')
    .regexp_replace('\n\s*(?:[-•*]|\d\.) |\n(\$?[a-z] ?=)', ', \1', 'g')
    -- Bold, money signs, delimiters, sizes, colours, calculator notes, tokens and ticks go.
    .regexp_replace(
        '(\\\\)|\*\*|`|\\?[$€£¥]|\\[][()!]|\\(?:left|right|[bB]igg?[lr]?|displaystyle|boxed)\b\.?'
        '|\\color\{\w+\}|<<[^<>]*\d[^<>]*>>|[✅✓✔\x{200b}\x{fe0f}]|' || end_token(),
        '\1', 'g'
    )
    -- Any run of spacing is one space. Here and above, a matrix's \\ is matched first and kept.
    .regexp_replace('(\\\\)|(?:\\[ ,;:]|\\q?quad|[~\s\x{a0}\x{2009}\x{202f}])+', '\1 ', 'g');

create macro one_spelling(text) as text
    .translate('−–—×·⋅∗÷⁄，；：（）＜＞＝％’′。', '---****//,;:()<>=%''''.')
    .regexp_replace('\\[dtc](frac|binom)', '\\\1', 'g')
    -- Every font command is \text.
    .regexp_replace(
        '\\(?:text(?:bf|it|rm|normal)?|math(?:rm|bf|it)|mbox|operatorname) *\{', '\\text{', 'g'
    )
    .regexp_replace('\^ *\{? *\\circ\b(?: *\})?|\\degree', '°', 'g')
    .replace('\%', '%');

create macro without_padding(text) as text
    -- Spaces around operators and inside braces.
    .regexp_replace(' *([-+*/=^_<>]) *|(\{) +| +(\})|( ) +', '\1\2\3\4', 'g')
    -- A closing ellipsis is kept, as the mark of a list that goes on.
    .regexp_replace(',? ?(?:\.\.\.|…|\\[lc]?dots)$', ', …')
    -- Quotes or angle brackets around the whole, then punctuation at its ends.
    .regexp_replace('^"([^"]*)"\.?$|^<([^<>,]*\w[^<>,]*)>$', '\1\2')
    .regexp_replace('^[ :]+|[ .,;*]+$', '', 'g')
    -- \text or italics around the whole, or a brace that closes nothing after a value.
    .regexp_replace('^\\text\{([^{}]*?)\.?\}$|^[*_]([^*_]+)_?$|^([^{}]*\w[^{}]*)\}+$', '\1\2\3')
    -- A fraction of integers is a/b, and an integer has no plus sign or idle zeros.
    .regexp_replace('^(-?)\\frac(?:\{(\d+)\}|(\d))(?:\{(\d+)\}|(\d))$', '\1\2\3/\4\5')
    .regexp_replace('^\+?(-?)0*(\d+)(?:\.0+)?$', '\1\2');

create macro normalized(text) as case
    when regexp_full_match(text, '0|-?[1-9]\d*(?:/\d+)?') then text
    else without_padding(one_spelling(without_markup(text)))
end;

create macro polarity(text) as case
    when lower(text[:6]) in ('yes', 'true') then true
    when lower(text[:6]) in ('no', 'false') then false
end;

create macro is_small_fraction(text) as regexp_full_match(text, '-?\d{1,18}(?:/[1-9]\d{0,17})?');

create macro is_in_lowest_terms(fraction) as
gcd(split_part(fraction, '/', 1)::bigint, try_cast(split_part(fraction, '/', 2) as bigint)) = 1
is not false;

create macro cross_product(one, other) as
split_part(one, '/', 1)::hugeint * coalesce(nullif(split_part(other, '/', 2), ''), '1')::hugeint;
