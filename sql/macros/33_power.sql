-- Sample sizes for 80% power at the critical value z. With one repeat `variance` is the share of
-- items that flip, and the formula is Connor's (1987).
create macro z_power() as 0.8416212335729143::double;

-- The share of items that a pair of conditions is taken to flip, until a run shows its own.
create macro assumed_flips() as 0.22::double;

-- At least as many items flip as the effect is large, which is what limits a small sample.
create macro detectable_effect(n, variance, z, is_binary) as (z + z_power()) * sqrt(
    greatest(variance, if(is_binary, (z + z_power()) ^ 2 / n, 0)) / nullif(n, 0)
);

create macro items_needed(effect, variance, z, is_binary) as ceil(
    case
        when is_binary and effect >= variance then (z + z_power()) ^ 2 / effect
        else (z * sqrt(variance) + z_power() * sqrt(variance - if(is_binary, effect ^ 2, 0)))
            ^ 2 / effect ^ 2
    end
);
