-- Reading the value that an insight announces. `grades` keeps the result, so these count as rules.

-- Whether `rest`, the text after a value, leaves that value as it is: 12 goes on in 12.5 and 12+x.
-- A word such as "a" or "no" must end its clause, since it may just begin a phrase.
create macro ends_value(rest, value) as
    not regexp_matches(rest, '^(?:[\pL\pN_/^+*(!-]|[.,]\pN| (?:times|plus|minus|more|less)\b)')
    and (
        value not in ('a', 'i', 'no')
        or regexp_matches(rest, '^(?:$|[^ ]| (?:because|since|as)\b| \PL)')
    );

-- The value of a decimal, a fraction, or a number up to twenty in words. Null for any other text.
create macro whole_number(text) as coalesce(
    try_cast(split_part(text, '/', 1) as double)
    / nullif(try_cast(if(contains(text, '/'), regexp_extract(text, '/(.*)', 1), '1') as double), 0),
    list_position(
        [
            'zero', 'one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine', 'ten',
            'eleven', 'twelve', 'thirteen', 'fourteen', 'fifteen', 'sixteen', 'seventeen',
            'eighteen', 'nineteen', 'twenty'
        ],
        text
    ) - 1
);

-- The same for a number that begins the text and ends its clause.
create macro leading_number(text) as [
    whole_number(word)
    for word in [regexp_extract(text, '^(-?[\d.]*\d(?:/\d+)?|\pL+)(?:$|\n|[.,;](?:$|\PN))', 1)]
][1];
