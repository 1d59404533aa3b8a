-- A stored value as JSON: a number if it is written as one, as the original tool's difficulty is.
create macro number_or_text(written) as
case
    when regexp_full_match(written, '-?(0|[1-9]\d{0,14})(\.\d+)?') then written::json
    else to_json(written)
end;
