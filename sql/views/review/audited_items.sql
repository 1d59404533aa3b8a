-- One row per run and item of a review sample that people have labelled whole. A partly labelled
-- sample counts for nothing: its finished items are those with few or easy replies.
-- needs: sampled_trials

select distinct run_id, item_index
from review_samples
anti join (from sampled_trials where graded_by != 'person') using (run_id, sample_hash)
