-- One evaluator's rows of `custom_scores`. Python fills in the braces from the user's columns.
select
    irwh_trial.*,
    struct_pack(
        rule := case
            when is_correct is not true and {is_blank} then 'no_answer'
            else coalesce({rule}, 'custom')
        end,
        is_match := is_correct is true and {is_doubtful} is not true,
        is_doubtful := {is_doubtful} is true
    ) as custom_decision,
    {answer}[:5000] as custom_answer,
    coalesce({form}, {answer})[:5000] as custom_form,
    coalesce({gold}, gold::varchar)[:5000] as custom_gold
from ({staged});
