"""The names under which publishers keep each part of a problem. To read another layout, add here.

Case, spaces, dashes and underscores in a name do not matter, and `a.b` is a path. Each entry is a
tuple of groups: a group is tried only if no earlier one is in the file. Put a new name in a last
group, so that a file which loads today keeps its columns, and with them its checksum.
"""

from typing import NamedTuple

USUAL_NAMES = {
    "question_id": ("source_question_id",),
    "question": (
        "problem problem_text question_text problem_statement",
        "prompt query input",
        *("instruction", "inputs", "messages", "question_stem stem s_question", "ctx"),
        "goal sentence startphrase",
        *("qa.question", "new_question", "sent1", "turns"),
    ),
    "answer": (
        "final_answer gold_answer correct_answer expected_answer ground_truth gold",
        "reference_answer answers target",
        "solution",
        *("reward_model.ground_truth", "answers_spans", "best_answer", "targets"),
        "answer_number final_ans final_decision l_solutions",
        "golden_answers possible_answers accepted_answers correct_answers",
        *("answer_key", "label", "correct", "output response"),
        *("qa.answer", "ground_truth_answer", "gold_label", "ideal", "result"),
    ),
    "skill_text": ("insight insights hint hints", "skill", "heuristic"),
    "topic": ("subject", "category subfield domain"),
    "difficulty": ("level",),
    "passage": (
        "context body",
        "article paragraph story narrative flores_passage premise",
        "scenario situation",
    ),
    "aliases": (
        "answer_aliases answer.aliases accepted_answers acceptable_answers alternative_answers",
        "validated_answers",
    ),
}

# Where the text is, in a column that holds objects.
INNER_NAMES = {
    "question": "stem text",
    "answer": "value text spans ground_truth target",
    "passage": "text contexts sentences paragraph_text passage_text",
}
# An answer that is an object with all these keys is the first of them that is not blank.
ANSWER_KINDS = ("number", "spans", "date")
# Lists under these names hold alternatives, even if they are numbers.
ALTERNATIVES = "text golden_answers possible_answers accepted_answers"
# A list under this name holds the parts of an answer, as each annotator gave them.
SPANS = "spans"
# Names that often hold the number of a class, which is no answer unless there are options.
CLASS_NAMES = "label correct answer_key"
# The passage that goes with a question column of this name.
PASSAGE_OF = {"instruction": "input"}
# These hold the passage only in a file with options.
PASSAGE_WITH_OPTIONS = "text task_prefix"
# These hold the passage only if it is more than a few words.
PASSAGE_IF_PROSE = (
    "contexts passages paragraphs document documents dialogue theory given_info patient_note"
)
# A table is shown after the passage, or is the passage. These go before and after it.
TABLES = "table table_text"
BEFORE_TABLE = "pre_text table_title table_caption"
AFTER_TABLE = "post_text"
# The keys of a table that is an object.
TABLE_HEADER = "header headers columns"
TABLE_ROWS = "rows data table"
# Columns that go before a passage of this name.
BEFORE_PASSAGE = {"situation": "background"}
# A column of numbers, and what stands in for each of them in the question.
NUMBERS = "numbers"
PLACEHOLDER = r"\b(?:number|N_)(\d\d?)\b"
# A question that cannot stand alone.
POINTS_TO_TEXT = (
    r"\b(?:the|this) (?:above |given |following )?(?:passage|text|article|story|paragraph|excerpt"
    r"|document|report|dialogue|conversation|author|narrator|speaker|code|program)\b"
    r"|\b(?:according to|based on|in|from|using) (?:the|this) (?:table|data|information)\b"
)
# A column with one of these in its name is not meant for the model, however long it is.
NOT_SHOWN = (
    "solution answer explan rational reason proof thought cot chain step response output "
    "completion generation support fact hint insight concept meta info url source canary comment "
    "original seed revision feedback rubric equation formula decomposition tag"
)
# A word that stands for a question about the passage.
QUESTION_WORDS = {"cause": "What was the cause?", "effect": "What happened as a result?"}
# Lists of questions that share the other values of their row.
QUESTION_LISTS = "qas qa_pairs questions paragraphs"
# A row with a value in such a column needs a picture.
PICTURES = r"(has|decoded)?(picture|image|img)s?(\d+|path|url|file|name)?"


class Task(NamedTuple):
    """Columns that pose a problem together, though none of them asks a question."""

    passage: str
    question: str
    # The question as it is shown, with {} for the column's text.
    wording: str
    # Other columns that such a file has.
    beside: str = ""


_ENTAILMENT = "Hypothesis: {}\n\nGiven the text above, which label fits the hypothesis?"
TASKS = (
    Task("premise", "hypothesis", _ENTAILMENT),
    Task("context", "hypothesis", _ENTAILMENT),
    Task("sentence1", "sentence2", _ENTAILMENT, beside="gold_label"),
    Task(
        "premises", "conclusion", "Conclusion: {}\n\nGiven the premises above, the conclusion is:"
    ),
    Task("code", "input", "What does the code above return for this input?\n{}", beside="output"),
    Task("question", "query", "{}", beside="chain_of_thought"),
    Task("sent1", "sent2", "{}", beside="ending0"),
)

# The options of a file that lists none: what the file calls each class, and what is shown.
NUMBERED_YES_NO = {"1": "yes", "0": "no"}
CLASSES = (
    {"true": "true", "false": "false"},
    {"true": "true", "false": "false", "unknown": "unknown"},
    {"true": "true", "false": "false", "uncertain": "uncertain"},
    {"e": "entailment", "n": "neutral", "c": "contradiction"},
    {"entailment": "entailment", "not_entailment": "not entailment"},
)
# The first word of a question whose answer is yes or no.
YES_NO_OPENERS = "is are was were am do does did can could will would should has have had may must"

# Options in one column: a list, labelled objects, or a lettered string.
OPTION_LISTS = (
    "choices options question.choices answer_choices answer_options endings ending_options"
)
# Options with their scores in one column, or with the scores in a second one.
SCORED_OPTIONS = "target_scores mc1_targets mc2_targets"
OPTIONS_AND_SCORES = {"multiple_choice_targets": "multiple_choice_scores"}
# A list that holds the options only if the answers pick among them.
OPTIONS_IF_KEYED = "answers candidates answer_candidates choice option choice_list multiple_choice"
# Options a column each: one of these, then a letter or a number. A letter alone counts too.
OPTION_PREFIXES = "choice choices option options opt op answer ans mc_answer ending sol solution"
# Wrong answers, as a list or with a number each. The answer column holds the right one.
WRONG_ANSWERS = "incorrect_answer wrong_answer distractor"
# The keys of an option that is an object.
OPTION_TEXT = "text choices content value option choice answer"
OPTION_LABEL = "label key letter"
OPTION_SCORE = "labels scores score correct is_correct"
# Columns that say which option is right. They are tried after the usual answer column.
ANSWER_KEYS = (
    "answer_key answer_letter answer_idx answer_index answer_label label correct correct_option "
    "correct_choice correct_index correct_answer_num cop gold_index gold_label "
    "correct_answer_id correct_answer_idx correct_answer_index correct_idx gold_idx label_index"
)
