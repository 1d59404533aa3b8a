-- One row per problem whose insight states its answer. Single characters, yes/no and true/false,
-- list numbers and values that the question holds too give nothing away.
-- listed: plan

from plainly_stated_answers('problems')
