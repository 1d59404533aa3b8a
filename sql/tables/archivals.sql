-- One row per time that a run was archived or brought back. A run's latest row holds.
create table archivals (
    run_id varchar,
    is_archived boolean,
    changed_at timestamp,
    primary key (run_id, changed_at)
);

-- In a study:
from stored.archivals semi join stored.open_runs using (run_id)
