-- The rows of `job_requests` for a scan of prompts.
select
    $job_id as job_id,
    sha256(prompt) as prompt_hash,
    $model_key as model_key,
    length(prompt) as prompt_chars,
    derived_seed($sampling_seed::bigint, 0) as sampling_seed
from {prompts};
