-- Probability functions that DuckDB lacks. Macros expand as text: pass them plain columns.

create macro alpha() as 0.05::double;
create macro z95() as 1.959963984540054::double;
-- The degrees of freedom at which Student's t stands in for the normal distribution.
create macro normal_df() as 1e7;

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
create macro t_p(t, df) as t_tail(
    atan(abs(t) / sqrt(df)), acos(exp(-30 / (df - 1 + 1e-9)) / sqrt(1 + t * t / df)), df
);

-- The 97.5% point of Student's t: a table, then Fisher's series in 1 / df at z95().
create macro t95(df) as case
    when df > 8
        then z95() + (2.3722712 + (2.8224986 + (2.5558497 + 1.5895341 / df) / df) / df) / df
    when df > 0
        then [12.706205, 4.302653, 3.182446, 2.776445, 2.570582, 2.446912, 2.364624, 2.306004][df]
end;

create macro t_interval(mean, sd, n) as
    [mean + direction * t95(n - 1) * sd / sqrt(n) for direction in [-1, 1]];

-- Betting that the mean of x in [-1, 1] exceeds m (Waudby-Smith and Ramdas, arXiv 2010.09686),
-- with fixed stakes in place of their adaptive one. The e-value is the stakes' mean capital.
create macro stakes() as [0.05, 0.1, 0.2, 0.4, 0.6, 0.8]::double[];
create macro log_gain(x, m, stake) as ln(1 - stake + stake * (1 + x) / (1 + m));
create macro capital(log_capital) as exp(least(700, log_capital));
-- `tally` lists each x as `key` with its count as `value`. With side = -1 the bet is on -x.
create macro e_value(tally, side, m) as list_avg([
    capital(list_sum([x.value * log_gain(side * x.key, m, stake) for x in tally]))
    for stake in stakes()
]);
