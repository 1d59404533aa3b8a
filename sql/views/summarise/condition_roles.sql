-- One row per run and condition, with what its recipe holds. `first_k` is the lowest k with the
-- same recipe: identical prompts are tested once, under that k.

select
    run_id,
    k,
    recipe,
    parts,
    min(k) over (partition by run_id, recipe) as first_k,
    [part for part in parts if part != 'sep'] as texts,
    [part for part, place in texts if list_position(texts, part) = place] as first_appearances,
    list_has_any(parts, ['pad', 'other']) as is_control
from conditions
semi join runs using (run_id)
