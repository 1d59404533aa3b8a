-- The trials whose replies await a person: the doubtful ones, and those of the sample just drawn.
from reviewable_trials
where is_doubtful
union all by name
from sampled_trials
semi join computed.drawn_sample using (run_id, sample_hash)
where graded_by != 'person';
