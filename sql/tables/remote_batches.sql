-- One row per batch at a service's Batch API and step: before the service is asked to create the
-- batch, and once its id is known. Each batch is a fetch of its own.
create table remote_batches (
    fetch_id varchar,
    step varchar,  -- 'submitting' or 'created'
    batch_id varchar,  -- the service's id, once created
    n_requests integer,  -- when submitting
    clue json,  -- when submitting: what finds the batch at the service if its id is lost
    recorded_at timestamp,
    price_share double,  -- when submitting: what its requests cost, as a share of the list price
    primary key (fetch_id, step)
);

-- In a study:
from stored.remote_batches semi join fetches using (fetch_id)
