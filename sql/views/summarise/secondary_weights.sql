-- One row per run, secondary contrast and condition: the trend of each dose series, and the main
-- effects and the interaction of the first 2x2 that the recipes form.
-- needs: condition_pairs, condition_roles
-- computed once: true

-- Each way in which a condition differs from its baseline by one step. `change` says it in words.
with steps as materialized (
    select
        pairs.run_id,
        baseline_k,
        pairs.k,
        kind = 'repetition' as is_repetition,
        repeats,
        has_separator,
        list_sort(list_distinct(repeats)) as repeated,
        case
            when len(repeated) = len(first_appearances) then 'the whole prompt'
            else '{' || regexp_replace(array_to_string(repeated, ','), '\w+:', '', 'g') || '}'
        end as subject,
        case kind
            when 'repetition' then 'repeating ' || subject
            when 'insight' then 'adding {i}'
            else pairs.title || ' against ' || baseline_title
        end as change,
        -- Null unless each repeated part has as many copies as the others.
        if(
            list_sort(repeat(repeated, len(repeats) // nullif(len(repeated), 0))) = repeats,
            1 + len(repeats) // len(repeated),
            null
        ) as copies
    from condition_pairs as pairs
    inner join condition_roles using (run_id, k)
    where kind not in ('control', 'filler') and not changes_order
),

-- A series repeats the same parts of one baseline in the same way, with three doses or more.
doses as (
    select run_id, subject, baseline_k, has_separator, {k: min(k), x: log2(copies)} as dose
    from steps
    where is_repetition and copies is not null
    group by run_id, subject, baseline_k, has_separator, copies
),

series as (
    select run_id, subject, baseline_k, list(dose) || [{k: baseline_k, x: 0}] as doses
    from doses
    group by run_id, subject, baseline_k, has_separator
    having count(*) > 1
    qualify row_number() over (
        partition by run_id, subject order by count(*) desc, baseline_k, has_separator
    ) = 1
),

centred as (
    select *, x - avg(x) over (partition by run_id, subject) as deviation
    from (select run_id, subject, baseline_k, unnest(doses, recursive := true) from series)
),

-- One step repeats some parts. The other repeats different ones, adds one or rearranges them.
squares as (
    select
        one.run_id,
        [one.baseline_k, one.k, other.k, both_steps.k] as ks,
        [one.change, other.change] as changes
    from steps as one
    inner join steps as other using (run_id, baseline_k)
    inner join steps as both_steps using (run_id)
    where one.is_repetition and both_steps.is_repetition
        and not list_has_any(one.repeats, other.repeats)
        and both_steps.baseline_k = if(other.is_repetition, one.baseline_k, other.k)
        and both_steps.repeats = list_sort(one.repeats || other.repeats)
    qualify row_number() over (
        partition by one.run_id
        order by len(both_steps.repeats), one.has_separator != both_steps.has_separator, ks
    ) = 1
)

-- The least-squares slope on log2(copies), as a summary measure (Matthews et al. 1990).
select
    run_id,
    'trend over copies of ' || subject as name,
    'trend' as kind,
    dense_rank() over (partition by run_id order by baseline_k, subject) as place,
    k,
    deviation / sum(deviation ^ 2) over (partition by run_id, subject) as weight,
    max(x) over (partition by run_id, subject) as n_doublings
from centred
union all
select
    run_id,
    case
        when effect < 3 then 'main effect of ' || changes[effect]
        else 'interaction of ' || changes[1] || ' with ' || changes[2]
    end,
    kind,
    2 ^ 16 + effect,
    unnest(ks),
    unnest(weights),
    null
from squares
cross join (
    values
    (1, 'main effect', [-0.5, 0.5, -0.5, 0.5]),
    (2, 'main effect', [-0.5, -0.5, 0.5, 0.5]),
    (3, 'interaction', [1, -1, -1, 1])
) as effects (effect, kind, weights)
