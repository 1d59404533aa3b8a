-- One row per item, and contrast (`kind` 'effect') or recipe (`kind` 'accuracy'), of two runs. An
-- item is left out where the runs use the same stored responses, which agree by construction.
create macro unshared_measures(run_a, run_b, designs := 'contrast_designs') as table
with shared as (
    select distinct run_id, first_item_index as item_index, k
    from (
        from trials
        where run_id in (run_a, run_b)
        qualify count(distinct run_id) over (partition by prompt_hash, model_key, repeat_idx) = 2
    )
    inner join run_items using (run_id, item_index)
),

shared_ks as (
    select run_id, item_index, list(k) as ks from shared group by all
),

measures as (
    select
        'effect' as kind, contrast_id as place, signature, name, reach, is_pair, look,
        [term.k for term in weights] as used_ks,
        item.*
    from query_table(designs)
    inner join (select run_id, contrast_id, look, end_index from contrasts)
        using (run_id, contrast_id)
    inner join paired_items as item using (run_id, contrast_id)
    where item_index < end_index and is_primary is not null
    union all by name
    select
        'accuracy' as kind, k as place, signature, title as name, 1 as reach,
        true as is_pair, [k] as used_ks, run_id, item_index,
        (select min(look) from contrasts where run_id = item_scores.run_id) as look,
        if(sum(n_unjudged) over (partition by run_id, k) = 0, accuracy, null) as d,
        accuracy_all_wrong as d_all_wrong,
        accuracy_all_right as d_all_right,
        truncated_share as d_truncated,
        missing_share as d_missing,
        retried_share as d_retried,
        doubtful_share as d_doubtful,
        unknown_share,
        truncated_share,
        missing_share,
        doubtful_share
    from item_scores
    inner join condition_roles using (run_id, k)
    where k = first_k
)

select measures.* exclude (used_ks), question_key, equivalence_margin as margin
from measures
inner join run_items using (run_id, item_index)
inner join runs using (run_id)
left join shared_ks using (run_id, item_index)
where run_id in (run_a, run_b) and list_has_all(ks, used_ks) is not true;

-- `verdicts_of` for tests that have no history and nothing against their design, as one family.
create macro plain_verdicts(differences) as table
with tested as (
    select
        *, 0 as family, 1 as least_family_size, 1 as n_samples, false as has_server_change,
        null::varchar as withheld_for_design
    from effects(differences)
)

select columns(lambda name: not regexp_matches(name, 'token|cost|days|exact_verdict|server'))
from verdicts_of('tested');

-- One row per contrast and recipe that two runs share: run b minus run a, paired over the questions
-- that both completed. `agreement` is the share of those with the same value in both, and
-- `correlation` is that of their values. All rows are one family.
-- Example: from run_differences('a', 'b')
-- needs: contrasts
create macro run_differences(run_a, run_b, designs := 'contrast_designs') as table
with measures as materialized (
    from unshared_measures(run_a, run_b, designs)
),

matched as materialized (
    select
        a.kind,
        a.place,
        signature,
        a.name,
        if(a.kind = 'effect', 2 * a.reach, 1) as reach,
        least(a.margin, b.margin) as margin,
        a.kind = 'accuracy' as is_pair,
        least(a.look, b.look) as look,
        a.d as in_a,
        b.d as in_b,
        struct_update(
            a,
            d := round(b.d - a.d, 12),
            d_all_wrong := round(b.d_all_wrong - a.d_all_wrong, 12),
            d_all_right := round(b.d_all_right - a.d_all_right, 12),
            d_truncated := b.d_truncated - a.d_truncated,
            d_missing := b.d_missing - a.d_missing,
            d_retried := b.d_retried - a.d_retried,
            d_doubtful := b.d_doubtful - a.d_doubtful,
            unknown_share := (a.unknown_share + b.unknown_share) / 2,
            truncated_share := (a.truncated_share + b.truncated_share) / 2,
            missing_share := (a.missing_share + b.missing_share) / 2,
            doubtful_share := (a.doubtful_share + b.doubtful_share) / 2
        ) as item
    from measures as a
    inner join measures as b using (signature, question_key)
    where a.run_id = run_a and b.run_id = run_b
),

differences as (
    select * exclude (in_a, in_b) from matched
),

levels as (
    select
        signature,
        avg(in_a) as mean_a,
        avg(in_b) as mean_b,
        if(var_pop(in_a) * var_pop(in_b) > 0, corr(in_a, in_b), null) as correlation
    from matched
    where item.d is not null
    group by all
)

select *, 1 - (fixed + broken) / n as agreement
from plain_verdicts('differences')
inner join levels using (signature)
order by kind desc, place;

-- One row per contrast that two runs share: run b minus run a as independent samples, for runs
-- with few or no questions in common. The interval combines the two runs' own (Zou and Donner
-- 2008).
-- needs: contrasts
create macro unpaired_differences(run_a, run_b, designs := 'contrast_designs') as table
with differences as (
    select run_id, place, signature, reach, margin, is_pair, look, item
    from unshared_measures(run_a, run_b, designs) as item
    where kind = 'effect'
),

own as materialized (
    from plain_verdicts('differences') where n > 0
)

select
    signature,
    b.accuracy_delta - a.accuracy_delta as accuracy_delta,
    b.accuracy_delta - a.accuracy_delta
    - sqrt((b.accuracy_delta - b.ci_low) ^ 2 + (a.ci_high - a.accuracy_delta) ^ 2) as ci_low,
    b.accuracy_delta - a.accuracy_delta
    + sqrt((b.ci_high - b.accuracy_delta) ^ 2 + (a.accuracy_delta - a.ci_low) ^ 2) as ci_high
from own as a
inner join own as b using (signature)
where a.run_id = run_a and b.run_id = run_b
order by a.place;
