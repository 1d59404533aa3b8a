-- The batches that hold a request of this run, each with all the requests that it holds.
select fetch_id, count(*) as n_requests
from batched
where fetch_id in (
    select fetch_id
    from batched
    semi join (from wanted_requests where run_id = ?) using (prompt_hash, model_key, repeat_idx)
)
group by fetch_id;
