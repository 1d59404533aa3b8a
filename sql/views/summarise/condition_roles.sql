-- One row per run and condition, with what its recipe holds. `first_k` is the lowest k with the
-- same prompts, which are tested once, under that k, and `signature` matches it across runs.
-- `contents` has, for a control, the parts that it imitates. `texts` are the contents without
-- separators and turns, and `repeats` are those of them that are not the first of their kind.
-- computed once: true

with described as (
    select
        run_id,
        k,
        recipe,
        parts,
        layout,
        coalesce(name, recipe) as title,
        concat_ws('#', recipe, wording_hash) as signature,
        coalesce(
            contents, ['instruction'] || [if(part in ('pad', 'other'), 'i', part) for part in parts]
        ) as contents
    from conditions
    semi join runs using (run_id)
),

split as (
    select
        * exclude (layout),
        min(k) over (partition by run_id, contents, coalesce(layout, recipe)) as first_k,
        [part for part in contents if ends_with(part, ':')] as turns,
        [part for part in contents if part != 'sep' and not ends_with(part, ':')] as texts,
        list_contains(contents, 'sep') as has_separator,
        regexp_matches(recipe, '[{,]pad:') as pads_a_part,
        list_has_all(['q', 'i', 'sep', 'pad', 'other'], parts) as is_basic
    from described
)

select
    *,
    [part for part, place in texts if list_position(texts, part) = place] as first_appearances,
    list_sort([part for part, place in texts if list_position(texts, part) < place]) as repeats,
    [part for part in texts if part != 'instruction'] as item_texts,
    pads_a_part or list_has_any(parts, ['pad', 'other']) as is_control
from split
