-- A plan from format 1 has no study of its own, and gets the name that its config would give it.
create macro study_name(study, experiment_name, dataset, model) as
coalesce(study, experiment_name, concat_ws('_', dataset, model));
