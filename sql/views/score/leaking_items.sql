-- One row per run and item whose own insight, or the one made for it of a library's cards, states its
-- answer.
-- computed once: true

select distinct run_id, item_index
from trials
semi join leaking_insights as leaking
    on trials.dataset_checksum = leaking.dataset_checksum and trials.row_index = leaking.row_index
    and trials.insight_hash is not distinct from leaking.insight_hash
where skill_row_index = row_index or insight_hash is not null
