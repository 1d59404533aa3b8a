-- One row per run or job: what the responses that it uses cost, each counted once, whoever paid,
-- with the billed failures before them. `total_cost` is null unless every response has a cost.

select
    run_id,
    count(*) filter (where outcome = 'response') as n_responses,
    sum(cost) as known_cost,
    count(*) filter (where outcome = 'response' and cost is null) as n_unpriced,
    if(n_unpriced = 0, known_cost, null) as total_cost,
    min(cost_currency) as cost_currency
from (select distinct run_id, prompt_hash, model_key, repeat_idx from wanted_requests)
left join (from bills where outcome != 'alternate') using (prompt_hash, model_key, repeat_idx)
group by run_id
