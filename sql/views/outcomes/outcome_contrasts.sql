-- One row per run, outcome and contrast: the mean paired difference in the outcome, and its verdict.
-- Each outcome's contrasts are adjusted among themselves.
-- needs: outcome_differences
-- computed once: true
-- listed: summarise

-- DuckDB takes a macro for recursive if it is given a view that uses it too.
with all_differences as (
    from outcome_differences
),

tested as (
    select tests.*, label, dataset, (run_id, outcome_id, is_primary, look) as family
    from effects('all_differences') as tests
    inner join run_labels using (run_id)
),

judged as (
    from verdicts_of('tested')
)

from outcome_verdicts('judged')
order by run_id, outcome, contrast_id
