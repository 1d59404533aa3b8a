-- For each of $run_ids, the attempts of the fetches that $fetch_ids lists for it, if it lists any.
with just_fetched as (
    select run_id, unnest(own_ids) as fetch_id
    from (select unnest($run_ids::varchar[]) as run_id, unnest($fetch_ids::varchar[][]) as own_ids)
)

select run_id, attempt_totals(outcome, is_bill_unknown, latency_s) as totals
from bills
inner join just_fetched using (fetch_id)
group by run_id;
