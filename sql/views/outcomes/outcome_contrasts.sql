-- One row per run, outcome and contrast: the mean paired difference in the outcome, and its verdict.
-- Each outcome's contrasts are adjusted among themselves.
-- needs: outcome_designs, outcome_tests
-- computed once: true
-- listed: summarise

with tested as (
    select
        tests.*,
        outcome_id,
        own.contrast_id as own_id,
        (tests.run_id, outcome_id, is_primary) as family
    from outcome_tests as tests
    inner join outcome_designs as own
        on tests.run_id = own.run_id and tests.contrast_id = own.test_id
),

judged as (
    select * exclude (own_id) replace (own_id as contrast_id)
    from verdicts_of('tested')
    inner join run_labels using (run_id)
)

from outcome_verdicts('judged')
order by run_id, outcome, contrast_id
