-- Probability functions that DuckDB lacks. Macros expand as text: pass them plain columns.

create macro alpha() as 0.05::double;
create macro z95() as 1.959963984540054::double;

-- The normal distribution's upper tail for z >= 0, to a relative error of 1.2e-7. This is the
-- Chebyshev fit to erfc of Press and others, Numerical Recipes, section 6.2.
create macro normal_tail(z) as 0.5 / (1 + z / sqrt(8)) * exp(-z * z / 2 + list_reduce(
    [
        0.17087277, -0.82215223, 1.48851587, -1.13520398, 0.27886807,
        -0.18628806, 0.09678418, 0.37409196, 1.00002368, -1.26551223
    ]::double[],
    lambda total, coefficient: total / (1 + z / sqrt(8)) + coefficient
));

-- The z with this upper tail, for a tail under 0.5, by Newton's method on the tail's logarithm.
create macro normal_point(tail) as list_reduce(
    [1, 2, 3, 4]::double[],
    lambda z, step: [
        z + ln(above / tail) * above * sqrt(2 * pi()) * exp(z * z / 2) for above in [normal_tail(z)]
    ][1],
    sqrt(-2 * ln(tail))
);

-- The normal deviate with the same upper tail as F on df1 and df2 degrees of freedom (Paulson
-- 1942), and as chi-squared (Wilson and Hilferty 1931).
create macro f_deviate(f, df1, df2) as
    ((1 - 2 / (9 * df2)) * cbrt(f) - 1 + 2 / (9 * df1))
    / sqrt(2 / (9 * df1) + cbrt(f) ^ 2 * 2 / (9 * df2));
create macro chi_squared_deviate(q, df) as (cbrt(q / df) - 1 + 2 / (9 * df)) / sqrt(2 / (9 * df));

-- Wilson (1927). `side` is -1 for the lower bound and 1 for the upper.
create macro wilson(p, n, side) as
    (n * p + z95() ^ 2 / 2 + side * z95() * sqrt(n * p * (1 - p) + z95() ^ 2 / 4))
    / (n + z95() ^ 2);

-- Heads in m tosses of a fair coin. The sum, for k <= m / 2, skips terms ten deviations away.
create macro coin_pmf(k, m) as exp(lgamma(m + 1) - lgamma(k + 1) - lgamma(m - k + 1) - m * ln(2));
create macro coin_cdf(k, m) as
    list_sum([coin_pmf(j, m) for j in range(greatest(0, k - 5 * sqrt(m) - 5)::bigint, k + 1)]);

-- Student's two-sided tail is the integral of cos(x) ^ (df - 1) from atan(t / sqrt(df)) up.
-- Simpson's rule runs to where the integrand has fallen by e ^ 30, so any df costs the same.
create macro t_tail(start, stop, df) as
    2 * exp(lgamma((df + 1) / 2) - lgamma(df / 2)) / sqrt(pi()) * (stop - start) / 1536 * list_sum([
        if(j % 512 = 0, 1, 2 + j % 2 * 2) * abs(cos(start + (stop - start) * j / 512)) ^ (df - 1)
        for j in range(513)
    ]);
create macro t_p(t, df) as [
    t_tail(limits[1], limits[2], df)
    for limits in [[
        atan(abs(t) / sqrt(df)), acos(exp(-30 / (df - 1 + 1e-9)) / sqrt(1 + t * t / df))
    ]]
][1];

-- The upper tail of F: exact where df1 is 1, and otherwise by `f_deviate`.
create macro f_p(f, df1, df2) as case
    when f is null or df2 is null then null
    when df1 = 1 then least(1, t_p(sqrt(f), df2))
    else [
        if(deviate > 0, normal_tail(deviate), 1 - normal_tail(-deviate))
        for deviate in [f_deviate(f, df1, df2)]
    ][1]
end;

-- The 97.5% point of Student's t: a table, then Fisher's series in 1 / df at z95().
create macro t95(df) as case
    when df > 8
        then z95() + (2.3722712 + (2.8224986 + (2.5558497 + 1.5895341 / df) / df) / df) / df
    when df > 0
        then [12.706205, 4.302653, 3.182446, 2.776445, 2.570582, 2.446912, 2.364624, 2.306004][df]
end;

create macro t_interval(mean, sd, n) as
    [mean + direction * t95(n - 1) * sd / sqrt(n) for direction in [-1, 1]];

-- Five equally spaced looks, with the boundary of Wang and Tsiatis (1987) for a shape of 0.25.
-- `look_boundary` stands in for the critical value z of a fixed sample. Its constant is a fit that
-- is within 0.003 of the exact one for 1 to 200 contrasts.
create macro planned_looks() as 5;
create macro look_end(look, n_items) as ceil(look * n_items / planned_looks())::bigint;
create macro boundary_excess(z) as 0.55 * exp(-0.585 * z);
create macro look_boundary(z, look) as (z + boundary_excess(z)) * (look / planned_looks()) ^ -0.25;
-- The inverse of `look_boundary` by fixed-point iteration, and 0 where there is none.
create macro fixed_sample_score(score, look) as list_reduce(
    range(9)::double[],
    lambda z, step: greatest(0, score * (look / planned_looks()) ^ 0.25 - boundary_excess(z))
);
