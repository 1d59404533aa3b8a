-- What the batch $fetch_id has answered and cost.
select count(*) filter (where outcome = 'response') as n_responses, sum(cost) as spent
from bills
where fetch_id = $fetch_id;
