-- One row per drawn problem and insight that states its answer. A null `insight_hash` means its own.
-- This finds more than `leaking_problems`, which cannot change since it decides the draw.

with shown as (
    select
        problems.* replace (
            if(insight_hash is null, problems.skill_text, retrieved.skill_text) as skill_text
        ),
        insight_hash
    from stored.problems
    inner join (select distinct dataset_checksum, row_index, insight_hash from trials)
        using (dataset_checksum, row_index)
    left join retrieved_insights as retrieved using (insight_hash)
)

from stated_answers('shown')
