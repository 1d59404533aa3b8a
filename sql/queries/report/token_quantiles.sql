-- Five quantiles of the output tokens under each condition.
select run_id, k, quantile_cont(completion_tokens, [0.05, 0.25, 0.5, 0.75, 0.95]) as quantiles
from scores
where completion_tokens is not null
group by all;
