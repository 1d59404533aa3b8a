-- One row per distinct insight that was made of a library's cards, as `library`, `cards_per_item`
-- and `index_fields` do. A blank line parts the cards, and the best comes first.
-- long text: skill_text
create table retrieved_insights (
    insight_hash varchar,  -- SHA-256 of the text, in hex
    skill_text varchar,
    primary key (insight_hash)
);

-- In a study:
from stored.retrieved_insights semi join trials using (insight_hash)
