-- echo: the share of the insight's content words, other than the question's, that the reply uses.
-- It is null if the insight has no such word.
select
    -- The letters of scripts that put spaces between words. \pL would be slow to compile for each
    -- reply.
    '[a-z\x{c0}-\x{d6}\x{d8}-\x{f6}\x{f8}-\x{1fff}\x{ac00}-\x{d7a3}]' as letter,
    string_split(
        'about above after again against all also always among and another any are aren around '
        'because been before being below between both but can cannot could couldn did didn does '
        'doesn doing don down during each either else even ever every few for from had has have '
        'having hence her here him his how however into isn its itself just let many may might '
        'more most much must neither never nor not now off often once one only onto other others '
        'our out over own per rather same shall she should shouldn since some still such than that '
        'the their them themselves then there therefore these they this those though through thus '
        'too under unless until upon very via was wasn were what when where whether which while '
        'who whom whose why will with within without won would yet you your',
        ' '
    ) as function_words,
    -- LaTeX commands are not words.
    regexp_extract_all(regexp_replace(lower(skill_text), '\\[a-z]+', ' ', 'g'), letter || '+')
        as insight_words,
    function_words || regexp_extract_all(lower(question), letter || '+') as other_words,
    list_filter(
        list_distinct(insight_words),
        lambda word: length(word) > 2 and not list_contains(other_words, word)
    ) as content_words,
    -- Finding the words that hold a content word is much quicker than listing all of a reply's.
    case
        when len(content_words) > 0 then regexp_extract_all(
            lower(visible_text(response)),
            letter || '*(?:' || list_aggr(content_words, 'string_agg', '|') || ')' || letter || '*'
        )
    end as reply_words,
    len(list_intersect(content_words, reply_words)) / nullif(len(content_words), 0) as value
from cases
