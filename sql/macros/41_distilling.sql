-- These go into the prompts that ask for insights, so a change makes users pay for those again.

-- The right answer as one would tell it: without its working, and a letter with its option.
create macro gold_for_reader(answer, choices, accepted_answers) as case
    when accepted_answers is not null then array_to_string(accepted_answers, ' or ')
    when choices is not null and length(answer) = 1 then answer || '. ' || gold_text(answer, choices)
    else gold_value(answer)
end;

-- A gold that is a worked solution, as GSM8K's are. Null for a bare answer.
create macro solution_in(answer) as if(gold_value(answer) != answer, answer, null);
