-- One row per run and condition, with what its recipe holds. `first_k` is the lowest k with the
-- same recipe: identical prompts are tested once, under that k. A control imitates the recipe that
-- has the insight in place of its filler, and `texts` are the parts of that recipe without
-- separators.

select
    run_id,
    k,
    recipe,
    parts,
    min(k) over (partition by run_id, recipe) as first_k,
    [if(part in ('pad', 'other'), 'i', part) for part in parts] as imitated_parts,
    [part for part in imitated_parts if part != 'sep'] as texts,
    [part for part, place in texts if list_position(texts, part) = place] as first_appearances,
    list_has_any(parts, ['pad', 'other']) as is_control
from conditions
semi join runs using (run_id)
