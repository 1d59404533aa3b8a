-- A problem's options, one a line. Prompts are made of this and the next, so they cannot change.
create macro lettered_options(choices) as array_to_string(
    list_transform(choices, lambda choice, place: chr(64 + place::int) || '. ' || choice), e'\n'
);

-- The part `q`: all of a problem that the model sees.
create macro posed_question(passage, question, choices) as case
    when passage is null and choices is null then question
    else concat_ws(e'\n\n', passage, question, lettered_options(choices))
end;

-- What makes two problems the same question, whatever order their options are in.
create macro question_identity(passage, question, choices) as
posed_question(passage, question, list_sort(choices));

-- The gold in words: for one letter of multiple choice, that option's text.
create macro gold_text(answer, choices) as
coalesce(case when length(answer) = 1 then choices[ascii(answer) - 64] end, answer);

-- A metadata column as text. A name with dots may also be a path into an object.
create macro metadata_value(field, metadata) as coalesce(
    metadata ->> ('/' || replace(replace(field, '~', '~0'), '/', '~1')),
    metadata ->> ('/' || replace(field, '.', '/'))
);

-- Filler about as many tokens long as a text: common words that are one token each, and that say
-- nothing about any problem. Runs of letters, digits and pairs of symbols count about as a
-- byte-pair tokenizer's tokens do. It goes into prompts, so it cannot change.
create macro filler_words() as string_split(
    'the day was calm and the sky was clear as the old road ran past the green hills down to '
    || 'the sea where',
    ' '
);
create macro filler_for(text) as array_to_string(
    list_transform(
        range(len(regexp_extract_all(text, '[A-Za-z]{1,10}|\d|[^\sA-Za-z\d]{1,2}|\n'))),
        lambda n: filler_words()[n % len(filler_words()) + 1]
    ),
    ' '
);
