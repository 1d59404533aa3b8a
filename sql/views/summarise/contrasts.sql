-- One row per run and contrast: condition k minus `baseline_k`, or a named weighting, paired by
-- item. The verdicts allow for all that was compared on the run's responses, and `withheld` says
-- why one is inconclusive despite its p.
-- needs: contrast_tests
-- computed once: true
-- listed: summarise

with tested as (
    select *, (run_id, is_primary, look) as family from contrast_tests
),

judged as (
    select
        *,
        -- More of the same rows would not make a sample representative.
        look is not null
        and (verdict != 'inconclusive' or withheld is not distinct from 'unrepresentative sample')
            as is_decided
    from verdicts_of('tested')
),

-- A run from format 1 was fetched under another stopping rule, and is read at its last whole look.
older as (
    select distinct run_id, true as is_from_format_1 from plans where truncated_replies is null
)

-- A sequential contrast is frozen at the first look that decides it.
select judged.*, label, dataset
from judged
inner join run_labels using (run_id)
left join older using (run_id)
qualify row_number() over (
    partition by run_id, contrast_id
    order by if(is_decided and is_from_format_1 is null, look, null) nulls last, look desc
) = 1
order by run_id, contrast_id
