-- Each study, with its runs that have a case in `computed.given_labels` and are not archived.
select study, list(run_id order by run_id)
from runs
semi join (from trial_cases semi join computed.given_labels using (case_hash)) using (run_id)
where not is_archived
group by study
order by study;
