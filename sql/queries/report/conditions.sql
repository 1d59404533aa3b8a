-- Each condition's summary, with its instruction.
select condition_summary.*, instruction
from condition_summary
inner join conditions using (run_id, k)
order by k;
