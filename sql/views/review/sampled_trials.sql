-- One row per review sample and reviewable trial of its items.
-- needs: reviewable_trials, run_items

select trials.*, first_item_index, sample_hash
from reviewable_trials as trials
inner join run_items using (run_id, item_index)
inner join review_samples as samples
    on trials.run_id = samples.run_id and first_item_index = samples.item_index
