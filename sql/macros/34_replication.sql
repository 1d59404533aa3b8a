-- One row per contrast (`kind` 'effect') and recipe (`kind` 'accuracy') that two runs share: run b
-- minus run a, paired over the questions that both completed. `agreement` is the share of those
-- with the same value in both. All rows are one family. Example: from run_differences('a', 'b')
create macro run_differences(run_a, run_b, designs := 'contrast_designs') as table
with measures as (
    select
        run_id, item_index, 'effect' as kind, contrast_id as place, signature, name,
        2 * reach as reach, d as value
    from query_table(designs)
    inner join item_differences using (run_id, contrast_id)
    union all
    select run_id, item_index, 'accuracy', k, recipe, recipe, 1, accuracy
    from usable_scores
    inner join condition_roles using (run_id, k)
    where k = first_k
),

keyed as (
    select measures.*, question_key, repeats, equivalence_margin, stop_when_decided
    from measures
    inner join run_items using (run_id, item_index)
    inner join runs using (run_id)
    where run_id in (run_a, run_b)
),

matched as (
    select
        a.kind,
        a.place,
        signature,
        a.name,
        a.reach,
        least(a.equivalence_margin, b.equivalence_margin) as margin,
        a.kind = 'accuracy' and a.repeats = 1 and b.repeats = 1 as is_binary,
        (a.stop_when_decided or b.stop_when_decided) is true as is_sequential,
        a.value as in_a,
        b.value as in_b
    from keyed as a
    inner join keyed as b using (signature, question_key)
    where a.run_id = run_a and b.run_id = run_b
),

differences as (
    select * exclude (in_a, in_b), round(in_b - in_a, 12) as d, false as is_early, 0 as family
    from matched
),

tests as (
    from effects('differences')
)

select *, 1 - (fixed + broken) / n as agreement
from holm('tests')
inner join (
    select signature, avg(in_a) as mean_a, avg(in_b) as mean_b from matched group by all
) using (signature)
order by kind desc, place;

-- One row per contrast that two runs share: run b minus run a as independent samples, for runs
-- with few or no questions in common. The interval combines the two runs' own
-- (Zou and Donner 2008); with a sequential run it adds them, as each holds at any time.
create macro unpaired_differences(run_a, run_b, source := 'contrasts') as table
with both_runs as (
    select
        signature,
        a.contrast_id,
        b.accuracy_delta - a.accuracy_delta as accuracy_delta,
        [b.accuracy_delta - b.ci_low, a.ci_high - a.accuracy_delta] as below,
        [b.ci_high - b.accuracy_delta, a.accuracy_delta - a.ci_low] as above,
        if('anytime' in (a.method, b.method), 1, 2) as power
    from query_table(source) as a
    inner join query_table(source) as b using (signature)
    where a.run_id = run_a and b.run_id = run_b
)

select
    signature,
    accuracy_delta,
    accuracy_delta - (below[1] ^ power + below[2] ^ power) ^ (1 / power) as ci_low,
    accuracy_delta + (above[1] ^ power + above[2] ^ power) ^ (1 / power) as ci_high
from both_runs
order by contrast_id;
