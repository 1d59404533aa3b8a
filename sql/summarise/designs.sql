-- One row per run and condition, with what its recipe holds. `first_k` is the lowest k with the
-- same recipe: identical prompts are tested once, under that k.
create view condition_roles as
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
semi join runs using (run_id);

-- One row per run and default pair of conditions. `kind` is 'repetition' (k repeats a part of its
-- baseline), 'insight' (k adds one insight to {q}) or 'control' (k has i where its baseline has
-- pad or other).
create view condition_pairs as
with roles as (
    from condition_roles where k = first_k
)

select
    treated.run_id,
    baseline.k as baseline_k,
    treated.k,
    baseline.recipe as baseline_recipe,
    treated.recipe,
    case
        when baseline.is_control then if(
            treated.parts = [if(part in ('pad', 'other'), 'i', part) for part in baseline.parts],
            'control',
            null
        )
        when baseline.texts != baseline.first_appearances then null
        when treated.texts != treated.first_appearances then if(
            list_sort(treated.first_appearances) = list_sort(baseline.texts), 'repetition', null
        )
        when baseline.texts = ['q'] and len(treated.texts) = 2 then 'insight'
    end as kind
from roles as treated
inner join roles as baseline using (run_id)
where kind is not null and not treated.is_control
qualify kind = 'control' or row_number() over (
    partition by treated.run_id, treated.k, kind
    order by baseline.texts != treated.first_appearances, len(baseline.parts), baseline.k
) = 1;

-- One row per run and contrast: the config's named ones, or else the default pairs. `signature`
-- matches a contrast across runs, and `reach` is the most that it can be for one item.
create view contrast_designs as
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
        list_position(['repetition', 'control', 'insight'], kind) * 2 ^ 32 + k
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
)

select
    tests.run_id,
    row_number() over (partition by tests.run_id order by first_place, low.k)::integer
        as contrast_id,
    name,
    if(runs.named_contrasts is null, pairs.kind, 'named') as kind,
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
    is_pair and runs.repeats = 1 as is_binary,
    coalesce(runs.stop_when_decided, false) as is_sequential
from distinct_tests as tests
inner join runs using (run_id)
left join condition_pairs as pairs
    on pairs.run_id = tests.run_id and pairs.k = high.k and pairs.baseline_k = low.k;
