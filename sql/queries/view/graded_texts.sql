-- For each reply, in order: the text that the grader reads, and the statement of an answer in it.
with shortened as (
    select place, after_opening_reasoning(text) as rest
    from unnest($texts::varchar[]) with ordinality as replies (text, place)
),

graded as materialized (
    select place, without_reasoning(rest) as visible from shortened
)

select visible, last_statement(visible) as statement from graded order by place;
