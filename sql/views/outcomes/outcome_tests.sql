-- `contrast_tests` for the outcomes, with the `test_id` of `outcome_designs` as `contrast_id`. They
-- have no margin, and so are never found equivalent.
-- needs: contrast_tests, outcome_designs, paired_outcomes
-- computed once: true

with designs as (
    select
        own.run_id, test_id as contrast_id, name, kind, baseline_k, k, baseline_recipe, recipe,
        signature, own.look, own.end_index, is_primary, least_family_size, n_samples,
        has_server_change, withheld_for_design,
        reach * (high - low) as reach,
        null::double as margin,
        -- McNemar's test is for an outcome that is true or false.
        is_pair and high - low = 1 as is_pair,
        is_exploratory or is_late as is_exploratory
    from outcome_designs as own
    inner join contrast_tests as tests
        on own.run_id = tests.run_id and own.contrast_id = tests.contrast_id
        and own.look is not distinct from tests.look
),

differences as (
    select designs.*, item from designs left join paired_outcomes as item using (run_id, contrast_id)
)

from effects('differences')
