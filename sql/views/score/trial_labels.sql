-- One row per answered trial whose case has a label: the label that holds.

with holding as (
    select case_hash, graded_by as labelled_by, is_correct as label_is_correct
    from stored.labels
    qualify row_number() over (
        partition by case_hash order by graded_by = 'person' desc, labelled_at desc
    ) = 1
)

from stored.trial_cases
inner join holding using (case_hash)
