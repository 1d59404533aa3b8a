-- One row per run and contrast: the config's named ones, or else the default pairs and the
-- secondary contrasts. Those are a family of their own, marked by a null `is_primary`. `signature`
-- matches a contrast across runs, `names` are what `primary` may call it, and `reach` is the most
-- that it can be for one item. `family_size` counts the contrasts that were compared on the run's
-- responses before, too.
-- needs: condition_pairs, condition_roles, secondary_weights
-- computed once: true

with named as (
    select
        run_id,
        unnest(named_contrasts, recursive := true),
        generate_subscripts(named_contrasts, 1) as place
    from runs
),

roles as materialized (
    select run_id, k, first_k, recipe, title, signature from condition_roles
),

terms as (
    select
        run_id, name, 'named' as kind, first_k as k, round(sum(weight), 12) as total,
        min(place) as place, 1 as n_doublings
    from named
    inner join roles using (run_id, k)
    group by all
    having total != 0
    union all
    select
        run_id,
        title || ' against ' || baseline_title,
        if(kind = 'repetition' and changes_order, 'reordering', kind),
        unnest([k, baseline_k]),
        unnest([1, -1]),
        k + 2 ^ 32 * list_position(
            ['repetition', 'control', 'filler', 'insight', 'addition', 'arrangement'], kind
        ),
        1
    from condition_pairs
    where run_id not in (select run_id from named)
    union all
    select run_id, name, kind, k, weight, 2 ^ 40 + place, coalesce(n_doublings, 1)
    from secondary_weights
    -- A sequential run stops fetching each condition when its own pairs are decided.
    semi join (from runs where named_contrasts is null and stop_when_decided is not true)
        using (run_id)
),

gathered as (
    select
        run_id,
        name,
        kind,
        max(n_doublings) as n_doublings,
        min(place) as first_place,
        sum(greatest(total, 0)) as reach,
        -sum(least(total, 0)) as counterweight,
        list_sort(list(struct_pack(signature, k, total))) as listed,
        count(*) = 2 and max(total) = 1 as is_pair,
        arg_min(struct_pack(k, recipe), total) as low,
        arg_max(struct_pack(k, recipe, title), total) as high
    from terms
    inner join roles using (run_id, k)
    group by run_id, name, kind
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
        -- A condition's name stands for the first of its default pairs.
        list_distinct([
            name,
            if(is_pair and kind != 'named', high.recipe || ' against ' || low.recipe, null),
            if(
                is_pair and kind != 'named' and high.title != high.recipe
                and row_number() over (partition by run_id, high.k order by first_place, low.k) = 1,
                high.title,
                null
            )
        ]) as names,
        kind,
        if(is_pair, low.k, null) as baseline_k,
        if(is_pair, high.k, null) as k,
        if(is_pair, low.recipe, null) as baseline_recipe,
        if(is_pair, high.recipe, null) as recipe,
        -- Thirds typed as 0.333 must still cancel, or an unchanged item would show an effect.
        [
            {k: term.k, weight: term.total * if(term.total < 0, reach / counterweight, 1)}
            for term in listed
        ] as weights,
        array_to_string([format('{:+g} {}', term.total, term.signature) for term in listed], ' ')
            as signature,
        reach,
        -- A trend is within the margin if its change from the lowest dose to the highest is.
        runs.equivalence_margin / n_doublings as margin,
        is_pair,
        coalesce(runs.stop_when_decided, false) as is_sequential,
        coalesce(runs.n_samples, 1) as n_samples,
        coalesce(runs.earlier_contrasts, []) as earlier,
        list_has_any(runs.primary_contrasts, names) is true as is_named_primary,
        kind in ('trend', 'main effect', 'interaction') as is_secondary,
        list_has_all(runs.answered_ks, [term.k for term in listed]) is true as was_answered
    from distinct_tests as tests
    inner join runs using (run_id)
),

-- A contrast is primary only if it was named so before its responses existed, and is exploratory if
-- it was first named after that.
timed as (
    select
        *,
        [other.role for other in earlier if other.signature = signature][1] as earlier_role,
        case
            when is_named_primary and (not was_answered or earlier_role = 'primary') then true
            when not is_secondary then false
        end as is_primary,
        coalesce(earlier_role = 'exploratory', was_answered) and is_primary is false
            as is_exploratory
    from described
),

families as (
    select
        run_id,
        list(signature) filter (where is_primary) as own_primary,
        list(signature) filter (where not is_primary) as own_others,
        list(signature) filter (where is_primary is null) as own_secondary
    from timed
    group by run_id
)

select
    timed.* exclude (earlier, is_named_primary, is_secondary, was_answered, earlier_role),
    list_unique(case
        when is_primary
            then own_primary || [other.signature for other in earlier if other.role = 'primary']
        when is_primary is null
            then own_secondary || [other.signature for other in earlier if other.role = 'secondary']
        else own_others || [
            other.signature for other in earlier
            if other.role != 'secondary' and list_contains(own_primary, other.signature) is not true
        ]
    end)::bigint as family_size
from timed
inner join families using (run_id)
