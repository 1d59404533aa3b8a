-- An aggregate over rows of `bills`.
create macro attempt_totals(outcome, is_bill_unknown, latency_s) as {
    n_attempts: count(*),
    n_failed_attempts: count(*) filter (where outcome = 'failure'),
    n_unknown_bills: count(*) filter (where is_bill_unknown),
    median_latency_s: median(latency_s),
    max_latency_s: max(latency_s)
};
