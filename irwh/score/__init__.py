"""Score: grading responses by the SQL rules and the checker."""
