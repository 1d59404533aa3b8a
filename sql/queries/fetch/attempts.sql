-- For each of $run_ids, the attempts of the fetches that $fetch_ids lists for it, if it lists any.
with just_fetched as (
    select run_id, unnest(own_ids) as fetch_id
    from (select unnest($run_ids::varchar[]) as run_id, unnest($fetch_ids::varchar[][]) as own_ids)
)

select
    run_id,
    count(*) as n_attempts,
    count(*) filter (where outcome = 'failure') as n_failed_attempts,
    count(*) filter (where is_bill_unknown) as n_unknown_bills,
    median(latency_s) as median_latency_s,
    max(latency_s) as max_latency_s
from bills
inner join just_fetched using (fetch_id)
group by run_id;
