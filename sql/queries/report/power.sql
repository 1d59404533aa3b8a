-- For each contrast of a run: the effect that its scored or planned items detect, and the items
-- that a wanted effect needs.
select
    run_id,
    is_assumed,
    assumed_flips() as assumed_flips,
    is_binary or is_assumed as is_flips,
    stop_when_decided,
    family_size,
    n_samples,
    if($is_planned, n_questions, n) as size,
    coalesce($effect::double, equivalence_margin) as wanted,
    100 * detectable_effect(size, variance, z95(), is_flips) as detects,
    100 * detectable_effect(size, variance, z_family, is_flips) as detects_in_family,
    items_needed(wanted, variance, z95(), is_binary) as needs,
    items_needed(wanted, variance, z_family, is_binary) as needs_in_family
from contrast_power
inner join (select run_id, contrast_id, family_size, n_samples, is_primary from contrast_designs)
    using (run_id, contrast_id)
inner join (select run_id, stop_when_decided, equivalence_margin from runs) using (run_id)
inner join (
    select run_id, count(distinct first_item_index) as n_questions from run_items group by run_id
) using (run_id)
where run_id = $run_id and is_primary is not null;
