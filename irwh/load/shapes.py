"""The names under which publishers keep each part of a problem. To read another layout, add here.

Case, spaces, dashes and underscores in a name do not matter, and `a.b` is a path. Each entry is a
tuple of groups: a group is tried only if no earlier one is in the file. Put a new name in a last
group, so that a file which loads today keeps its columns, and with them its checksum.
"""

USUAL_NAMES = {
    "question_id": ("source_question_id",),
    "question": (
        "problem problem_text question_text problem_statement",
        "prompt query input",
        *("instruction", "inputs", "messages", "question_stem stem s_question", "ctx"),
        "goal sentence startphrase",
    ),
    "answer": (
        "final_answer gold_answer correct_answer expected_answer ground_truth gold",
        "reference_answer answers target",
        "solution",
        *("reward_model.ground_truth", "answers_spans", "best_answer", "targets"),
        "answer_number final_ans final_decision l_solutions",
        "golden_answers possible_answers accepted_answers correct_answers",
        *("answer_key", "label", "correct", "output response"),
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
    ),
}

# Where the text is, in a column that holds objects.
INNER_NAMES = {
    "question": "stem text",
    "answer": "value text spans ground_truth target",
    "passage": "text contexts sentences",
}
# An answer that is an object with all these keys is the first of them that is not blank.
ANSWER_KINDS = ("number", "spans", "date")
# Lists under these names hold alternatives, even if they are numbers.
ALTERNATIVES = "text spans golden_answers possible_answers accepted_answers"
# Names that often hold the number of a class, which is no answer unless there are options.
CLASS_NAMES = "label correct answer_key"
# The passage that goes with a question column of this name.
PASSAGE_OF = {"instruction": "input"}
# These hold the passage only in a file with options.
PASSAGE_WITH_OPTIONS = "text task_prefix"
# A word that stands for a question about the passage.
QUESTION_WORDS = {"cause": "What was the cause?", "effect": "What happened as a result?"}
# Lists of questions that share the other values of their row.
QUESTION_LISTS = "paragraphs qas qa_pairs questions"
# A row with a value in such a column needs a picture.
PICTURES = r"(has|decoded)?(picture|image|img)s?(\d+|path|url|file|name)?"

# Options in one column: a list, labelled objects, or a lettered string.
OPTION_LISTS = (
    "choices options question.choices answer_choices answer_options endings ending_options"
)
# Options with their scores in one column, or with the scores in a second one.
SCORED_OPTIONS = "target_scores mc1_targets mc2_targets"
OPTIONS_AND_SCORES = {"multiple_choice_targets": "multiple_choice_scores"}
# A list that holds the options only if a column of `ANSWER_KEYS` picks among them.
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
    "correct_choice correct_index correct_answer_num cop gold_index gold_label"
)
