-- One row per run whose reported costs reflect prompt caching, with what it takes to undo that: the
-- config's prices, or else the discount on a cached token. That is the coefficient of cached tokens
-- in a least-squares fit of cost on prompt, output and cached tokens, and null if the fit is poor.

with sums as (
    select
        run_id,
        sum(p * p) as pp, sum(p * o) as po, sum(p * c) as pc, sum(p * y) as py,
        sum(o * o) as oo, sum(o * c) as oc, sum(o * y) as oy,
        sum(c * c) as cc, sum(c * y) as cy, sum(y * y) as yy
    from (
        select
            run_id,
            prompt_tokens::double as p,
            completion_tokens::double as o,
            coalesce(cached_tokens, 0)::double as c,
            cost as y
        from trials
        inner join stored.responses using (prompt_hash, model_key, repeat_idx)
        where cost_source = 'reported'
    )
    group by run_id
    having cc > 0
),

-- Gaussian elimination on the normal equations: prompt tokens, then output tokens.
eliminated as (
    select
        run_id,
        cc,
        yy,
        oo - po * po / pp as oo1,
        oc - po * pc / pp as oc1,
        oy - po * py / pp as oy1,
        if(oo1 > 1e-9 * oo, 1 / oo1, 0) as inverse,
        cc - pc * pc / pp - oc1 * oc1 * inverse as cc2,
        cy - pc * py / pp - oc1 * oy1 * inverse as cy2,
        yy - py * py / pp - oy1 * oy1 * inverse as yy2
    from sums
)

select
    run_id,
    (config ->> '$.prices.input_per_million')::double / 1e6 as input_price,
    (config ->> '$.prices.output_per_million')::double / 1e6 as output_price,
    -- The fit must tell cached tokens from the rest, and miss the costs by less than a tenth.
    if(cc2 > 1e-6 * cc and yy2 - cy2 * cy2 / cc2 < 0.01 * yy, -cy2 / cc2, null) as discount
from eliminated
inner join runs using (run_id)
