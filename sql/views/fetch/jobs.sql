-- One row per job, with its latest settings.

from job_plans
qualify planned_at = max(planned_at) over (partition by job_id)
