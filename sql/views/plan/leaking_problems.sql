-- One row per problem whose insight states its answer. Single characters, yes/no and true/false,
-- list numbers and values that the question holds too give nothing away.
-- listed: plan

with lowered as (
    select
        dataset_checksum,
        row_index,
        concat_ws(' ', passage, question) as question,
        lower(skill_text) as insight,
        lower(trim(gold_value(gold_text(answer, choices)), ' $.')) as gold
    from problems
    where skill_text is not null
),

suspects as (
    select *
    from lowered
    where contains(insight, gold)
        and not regexp_full_match(gold, '.?|\(\pL\)|yes|no|true|false')
)

select dataset_checksum, row_index, gold as stated_answer
from suspects
where case
    -- The regex is compiled for each row, so the cheap test must come first.
    when contains(insight, gold) then
        has_token(
            regexp_replace(insight, '(?m)^[\s*#]*(?:step\s*|\()?\d{1,2}[.):][\s*]', ' ', 'g'), gold
        )
        and not has_token(lower(question), gold)
end
