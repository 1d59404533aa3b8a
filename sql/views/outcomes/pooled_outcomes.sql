-- One row per outcome and pool of like contrasts: the difference averaged over the models of one
-- cell of the grid.
-- needs: outcome_differences
-- columns of: outcome_contrasts
-- listed: summarise

select * exclude (run_id, label, contrast_id, baseline_k, k, left_out)
from joint_outcomes()
where run_id is null
