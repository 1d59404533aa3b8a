-- Whether each of a run's contrasts is decided. Null if it has none.
select bool_and(decided_at_item is not null)
from contrast_designs
left join decisions using (run_id, contrast_id)
where run_id = ?;
