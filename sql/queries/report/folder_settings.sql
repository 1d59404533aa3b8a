-- For each of some runs, its config.json and manifest.json.
select run_id, runs.config, manifests.manifest
from runs
left join manifests using (run_id)
where run_id in (select unnest(?::varchar[]));
