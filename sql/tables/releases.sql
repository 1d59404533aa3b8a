-- One row per batch that was given up, so that its unanswered requests can be sent again.
create table releases (
    fetch_id varchar,
    released_at timestamp,
    primary key (fetch_id)
);

-- In a study:
from stored.releases semi join fetches using (fetch_id)
