-- One row per run and contrast: the config's named ones, or else the default pairs. `signature`
-- matches a contrast across runs, and `reach` is the most that it can be for one item.
-- `family_size` counts the contrasts that were compared on the run's responses before, too.
-- needs: condition_pairs
-- computed once: true

with named as (
    select
        run_id,
        unnest(named_contrasts, recursive := true),
        generate_subscripts(named_contrasts, 1) as place
    from runs
),

terms as (
    select run_id, name, first_k as k, recipe, round(sum(weight), 12) as total, min(place) as place
    from named
    inner join condition_roles using (run_id, k)
    group by all
    having total != 0
    union all
    select
        run_id,
        recipe || ' against ' || baseline_recipe,
        unnest([k, baseline_k]),
        unnest([recipe, baseline_recipe]),
        unnest([1, -1]),
        list_position(['repetition', 'control', 'filler', 'insight'], kind) * 2 ^ 32 + k
    from condition_pairs
    where run_id not in (select run_id from named)
),

gathered as (
    select
        run_id,
        name,
        min(place) as first_place,
        sum(greatest(total, 0)) as reach,
        -sum(least(total, 0)) as counterweight,
        list_sort(list(struct_pack(recipe, k, total))) as listed,
        count(*) = 2 and max(total) = 1 as is_pair,
        arg_min(struct_pack(k, recipe), total) as low,
        arg_max(struct_pack(k, recipe), total) as high
    from terms
    group by run_id, name
),

distinct_tests as (
    from gathered
    where reach > 0 and counterweight > 0
    qualify first_place = min(first_place) over (partition by run_id, listed)
),

described as (
    select
        tests.run_id,
        row_number() over (partition by tests.run_id order by first_place, low.k)::integer
            as contrast_id,
        name,
        case
            when runs.named_contrasts is not null then 'named'
            when pairs.kind = 'repetition' and pairs.changes_order then 'reordering'
            else pairs.kind
        end as kind,
        if(is_pair, low.k, null) as baseline_k,
        if(is_pair, high.k, null) as k,
        if(is_pair, low.recipe, null) as baseline_recipe,
        if(is_pair, high.recipe, null) as recipe,
        -- Thirds typed as 0.333 must still cancel, or an unchanged item would show an effect.
        [
            {k: term.k, weight: term.total * if(term.total < 0, reach / counterweight, 1)}
            for term in listed
        ] as weights,
        array_to_string([format('{:+g} {}', term.total, term.recipe) for term in listed], ' ')
            as signature,
        reach,
        runs.equivalence_margin as margin,
        is_pair,
        coalesce(runs.stop_when_decided, false) as is_sequential,
        coalesce(runs.n_samples, 1) as n_samples,
        coalesce(runs.earlier_contrasts, []) as earlier,
        list_contains(runs.primary_contrasts, name) is true as is_named_primary,
        list_has_all(runs.answered_ks, [term.k for term in listed]) is true as was_answered
    from distinct_tests as tests
    inner join runs using (run_id)
    left join condition_pairs as pairs
        on pairs.run_id = tests.run_id and pairs.k = high.k and pairs.baseline_k = low.k
),

-- A contrast is primary only if it was named so before its responses existed, and is exploratory if
-- it was first named after that.
timed as (
    select
        *,
        [other.role for other in earlier if other.signature = signature][1] as earlier_role,
        is_named_primary and (not was_answered or earlier_role is not distinct from 'primary')
            as is_primary,
        coalesce(earlier_role = 'exploratory', was_answered) and not is_primary as is_exploratory
    from described
),

families as (
    select
        run_id,
        list(signature) filter (where is_primary) as own_primary,
        list(signature) filter (where not is_primary) as own_others
    from timed
    group by run_id
)

select
    timed.* exclude (earlier, is_named_primary, was_answered, earlier_role),
    list_unique(if(
        is_primary,
        own_primary || [other.signature for other in earlier if other.role = 'primary'],
        own_others || [
            other.signature for other in earlier
            if list_contains(own_primary, other.signature) is not true
        ]
    ))::bigint as family_size
from timed
inner join families using (run_id)
