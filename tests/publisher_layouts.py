"""Model-written problems in the layouts of well-known benchmarks, with how each should be read."""
# ruff: noqa: E501  (a layout reads best on one line)

import json

STORY = "Mina keeps bees on a roof."
QUESTIONS = ["Which is a metal?", "Which is a fruit?", "Which is a bird?", "Which is a tree?"]
OPTIONS = [
    ["copper", "wool", "glass", "clay"],
    ["brick", "plum", "rope", "salt"],
    ["trout", "otter", "wren", "moth"],
    ["slate", "fern", "moss", "birch"],
]
LETTERS = "ABCD"


def wrong(options, n):
    return options[:n] + options[n + 1 :]


def numbered(prefix, options, suffixes):
    return {f"{prefix}{suffix}": text for suffix, text in zip(suffixes, options, strict=True)}


def labelled(options, labels=LETTERS):
    return [{"text": text, "label": label} for text, label in zip(options, labels, strict=True)]


def lettered(options, form, letters=LETTERS):
    return [form.format(letter, text) for letter, text in zip(letters, options, strict=True)]


def flags(n):
    return [int(place == n) for place in range(4)]


# Each makes a row from a question, its options and the place of the right one.
MULTIPLE_CHOICE = {
    "mmlu": lambda q, o, n: {"question": q, "subject": "s", "choices": o, "answer": n},
    "mmlu_pro": lambda q, o, n: {"question": q, "options": o, "answer": LETTERS[n], "answer_index": n},
    "cmmlu": lambda q, o, n: {"Question": q, **numbered("", o, LETTERS), "Answer": LETTERS[n]},
    "global_mmlu": lambda q, o, n: {"question": q, **numbered("option_", o, "abcd"), "answer": LETTERS[n]},
    "arc": lambda q, o, n: {"question": {"stem": q, "choices": labelled(o, "1234" if n == 1 else LETTERS)}, "answerKey": "A2CD"[n]},
    "openbookqa": lambda q, o, n: {"question_stem": q, "choices": {"text": o, "label": list(LETTERS)}, "answerKey": LETTERS[n]},
    "gpqa": lambda q, o, n: {"Pre-Revision Question": "x", "Question": q, "Correct Answer": o[n], **numbered("Incorrect Answer ", wrong(o, n), "123")},
    "sciq": lambda q, o, n: {"question": q, **numbered("distractor", wrong(o, n), "312"), "correct_answer": o[n], "support": o[n]},
    "hellaswag": lambda q, o, n: {"ctx_a": q, "ctx_b": "", "ctx": q, "endings": o, "label": str(n)},
    "swag": lambda q, o, n: {"startphrase": q, **numbered("ending", o, "0123"), "label": n},
    "winogrande": lambda q, o, n: {"sentence": q, **numbered("option", o, "1234"), "answer": str(n + 1)},
    "piqa": lambda q, o, n: {"goal": q, **numbered("sol", o, "1234"), "label": n},
    "aqua": lambda q, o, n: {"question": q, "options": lettered(o, "{}){}"), "correct": LETTERS[n]},
    "mathqa": lambda q, o, n: {"Problem": q, "options": " , ".join(lettered(o, "{} ) {}", "abcd")), "correct": "abcd"[n]},
    "medqa": lambda q, o, n: {"question": q, "answer": o[n], "options": numbered("", o, LETTERS), "answer_idx": LETTERS[n]},
    "medqa_pairs": lambda q, o, n: {"question": q, "options": [{"key": k, "value": v} for k, v in zip(LETTERS, o, strict=True)], "answer_idx": LETTERS[n]},
    "medmcqa": lambda q, o, n: {"question": q, **numbered("op", o, "abcd"), "cop": n + 1, "exp": ""},
    "truthfulqa_mc": lambda q, o, n: {"question": q, "mc1_targets": {"choices": [o[n], *wrong(o, n)], "labels": flags(0)}, "mc2_targets": {"choices": o, "labels": [1, 1, 0, 0]}},
    "truthfulqa_table": lambda q, o, n: {"Question": q, "Best Answer": o[n], "Correct Answers": o[n], "Incorrect Answers": "; ".join(wrong(o, n))},
    "bigbench": lambda q, o, n: {"input": q, "target_scores": dict(zip(o, flags(n), strict=True))},
    "bigbench_hub": lambda q, o, n: {"inputs": q, "targets": [o[n]], "multiple_choice_targets": o, "multiple_choice_scores": flags(n)},
    "python_list": lambda q, o, n: {"question": q, "choices": str(o), "answer": o[n]},
    "numpy_list": lambda q, o, n: {"question": q, "choices": str(o).replace(",", ""), "answer": f"({LETTERS[n]})"},
    "swag_halves": lambda q, o, n: {"sent1": q, "sent2": "", **numbered("ending", o, "0123"), "label": n},
    "teleqna": lambda q, o, n: {"question": q, **numbered("option ", o, "1234"), "answer": f"option {n + 1}: {o[n]}"},
    "sciq_ideal": lambda q, o, n: {"question": q, "ideal": o[n], "distractors": wrong(o, n)},
    "worked": lambda q, o, n: {"question": q, "options": o, "solution": "Think.", "label": LETTERS[n]},
}  # fmt: skip
WITH_PASSAGE = {
    "race": lambda q, o, n: {"article": STORY, "answer": LETTERS[n], "question": q, "options": o},
    "logiqa": lambda q, o, n: {"context": STORY, "query": q, "options": o, "correct_option": n},
    "logiqa_2": lambda q, o, n: {"text": STORY, "question": q, "options": o, "answer": n},
    "agieval": lambda q, o, n: {"passage": STORY, "question": q, "options": lettered(o, "({}){}"), "label": LETTERS[n], "answer": None},
    "reclor": lambda q, o, n: {"context": STORY, "question": q, "answers": o, "label": n},
    "social_iqa": lambda q, o, n: {"context": STORY, "question": q, **numbered("answer", o, LETTERS), "label": str(n + 1)},
    "belebele": lambda q, o, n: {"flores_passage": STORY, "question": q, **numbered("mc_answer", o, "1234"), "correct_answer_num": str(n + 1)},
    "dream": lambda q, o, n: {"dialogue": [STORY], "question": q, "choice": o, "answer": o[n]},
    "quail": lambda q, o, n: {"context": STORY, "question": q, "answers": o, "correct_answer_id": n},
    "race_original": lambda q, o, n: {"article": STORY, "questions": [q], "options": [o], "answers": [LETTERS[n]]},
}  # fmt: skip


def rows_of(layout):
    return [layout(QUESTIONS[n], OPTIONS[n], n) for n in range(4)]


Q = "Where are the bees?"
CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": Q}]
SPANS = [{"text": "a roof", "answer_start": 19}, {"text": "roof", "answer_start": 21}]
ROOF = ["a roof", "roof"]
CELLS, TABLE = [["", "Hives"], ["roof", 4]], "| Hives\nroof | 4"
# A file's one object, then the passage, question, answer and accepted answers that it gives.
OPEN = {
    "svamp": ({"ID": "c1", "Body": STORY, "Question": Q, "Answer": 5}, STORY, Q, "5", None),
    "boolq": ({"question": Q, "passage": STORY, "answer": True}, STORY, Q, "true", None),
    "boolq_superglue": ({"question": Q, "passage": STORY, "label": False}, STORY, Q, "false", None),
    "squad": ({"context": STORY, "question": Q, "answers": {"text": [*ROOF, "roof"], "answer_start": [1, 2, 2]}}, STORY, Q, "a roof", ROOF),
    "squad_years": ({"context": STORY, "question": Q, "answers": {"text": ["1990", "1990"], "answer_start": [1, 1]}}, STORY, Q, "1990", None),
    "squad_original": ({"version": "1", "data": [{"title": "t", "paragraphs": [{"context": STORY, "qas": [{"question": Q, "id": "1", "answers": SPANS}]}]}]}, STORY, Q, "a roof", ROOF),
    "drop": ({"passage": STORY, "question": Q, "answers_spans": {"spans": ROOF, "types": ["span"] * 2}}, STORY, Q, "a roof", ROOF),
    "drop_original": ({"p1": {"passage": STORY, "qa_pairs": [{"question": Q, "answer": {"number": "", "date": {"day": "", "month": "May", "year": "1972"}, "spans": []}}]}}, STORY, Q, "May 1972", None),
    "list_as_text": ({"question": Q, "answer": '["15"]'}, None, Q, "15", None),
    "interval": ({"question": Q, "answer": "[2, 6]"}, None, Q, "[2, 6]", None),
    "pubmedqa": ({"question": Q, "context": {"contexts": [STORY], "labels": ["A"]}, "final_decision": "yes"}, STORY, Q, "yes", None),
    "triviaqa": ({"question": Q, "answer": {"value": "a roof", "aliases": ["roof"], "type": "x"}}, None, Q, "a roof", ROOF),
    "nq_open": ({"question": Q, "answer": ["May 1972", "1972"]}, None, Q, "May 1972", ["May 1972", "1972"]),
    "popqa": ({"question": Q, "possible_answers": json.dumps(ROOF)}, None, Q, "a roof", ROOF),
    "theoremqa": ({"Question": Q, "Answer": [2, 6], "Picture": "NONE"}, None, Q, "[2, 6]", ["[2, 6]", "(2, 6)"]),
    "formulas": ({"question": Q, "answer": ["x=2", "2*pi"]}, None, Q, "[x=2, 2*pi]", ["[x=2, 2*pi]", "(x=2, 2*pi)"]),
    "olympiadbench": ({"context": None, "question": Q, "final_answer": ["1, 2"]}, None, Q, "1, 2", None),
    "verl": ({"prompt": CHAT, "reward_model": {"style": "rule", "ground_truth": "5"}}, None, f"Be brief.\n\n{Q}", "5", None),
    "chat_with_reply": ({"messages": [CHAT[1], {"role": "assistant", "content": "5"}], "answer": 5}, None, Q, "5", None),
    "alpaca": ({"instruction": Q, "input": STORY, "output": "5"}, STORY, Q, "5", None),
    "llm_adapters": ({"instruction": Q, "input": "", "output": "So 5.", "answer": "5"}, None, Q, "5", None),
    "mgsm": ({"question": Q, "answer": None, "answer_number": 5}, None, Q, "5", None),
    "agieval_math": ({"passage": None, "question": Q, "options": None, "label": None, "answer": "5"}, None, Q, "5", None),
    "bbh": ({"canary": "c", "examples": [{"input": f"{Q}\n(A) up\n(B) down", "target": "(A)"}]}, None, f"{Q}\n(A) up\n(B) down", "(A)", None),
    "options_twice": ({"query": f"{Q} (A)up (B)down", "choices": ["(A)up", "(B)down"], "gold": [0]}, None, f"{Q} (A)up (B)down", "A", None),
    "drop_parts": ({"passage": STORY, "question": Q, "answers_spans": {"spans": ["Oslo", "Rome"] * 2, "types": ["span"] * 4}}, STORY, Q, "Oslo, Rome", ["Oslo, Rome", "Rome, Oslo"]),
    "drop_original_parts": ({"question": Q, "answer": {"number": "", "date": {}, "spans": ["Oslo", "Rome"]}}, None, Q, "Oslo, Rome", ["Oslo, Rome", "Rome, Oslo"]),
    "drop_dissent": ({"passage": STORY, "question": Q, "answers_spans": {"spans": ["Oslo", "Oslo", "Rome"], "types": ["span"] * 3}}, STORY, Q, "Oslo", ["Oslo", "Rome"]),
    "drop_numbers": ({"passage": STORY, "question": Q, "answers_spans": {"spans": ["3", "4"], "types": ["number"] * 2}}, STORY, Q, "3", ["3", "4"]),
    "pubmedqa_original": ({"21": {"QUESTION": Q, "CONTEXTS": [STORY], "final_decision": "yes"}}, STORY, Q, "yes", None),
    "musique": ({"paragraphs": [{"title": "t", "paragraph_text": STORY}], "question": Q, "answer": "5"}, STORY, Q, "5", None),
    "proofwriter": ({"theory": STORY, "question": Q, "answer": "5"}, STORY, Q, "5", None),
    "prontoqa": ({"question": STORY, "query": Q, "chain_of_thought": [], "answer": "5"}, STORY, Q, "5", None),
    "ropes": ({"background": "Bees fly.", "situation": STORY, "question": Q, "answer": "5"}, f"Bees fly.\n\n{STORY}", Q, "5", None),
    "tabmwp": ({"question": Q, "table_title": "Bees", "table": TABLE, "answer": "4"}, f"Bees\n\n{TABLE}", Q, "4", None),
    "finqa": ({"pre_text": [STORY], "post_text": ["End."], "table": CELLS, "qa": {"question": Q, "answer": "4"}}, f"{STORY}\n\n{TABLE}\n\nEnd.", Q, "4", None),
    "wikitablequestions": ({"question": Q, "answers": ["4"], "table": {"header": CELLS[0], "rows": CELLS[1:], "name": "t"}}, TABLE, Q, "4", None),
    "tatqa": ([{"table": {"table": CELLS}, "paragraphs": [{"text": STORY}], "questions": [{"question": Q, "answer": 4}]}], f"{STORY}\n\n{TABLE}", Q, "4", None),
    "names_of_texts": ({"question": Q, "document": "a.pdf", "table": "hives", "paragraphs": 3, "answer": "4"}, None, Q, "4", None),
    "cruxeval": ({"code": "f = abs", "input": "-4", "output": "4"}, "f = abs", "What does the code above return for this input?\n-4", "4", None),
    "gsm_hard": ({"input": Q, "code": "print(4)", "target": 4}, None, Q, "4", None),
    "mawps": ({"Question": "Add number0 and number1 .", "Numbers": "3.0 1.5", "Answer": "4.5"}, None, "Add 3 and 1.5 .", "4.5", None),
    "calc": ({"question": Q, "chain": "So 4.", "result": "4"}, None, Q, "4", None),
    "gsm_ic": ({"original_question": "x", "new_question": Q, "answer": "4"}, None, Q, "4", None),
    "medcalc": ({"Patient Note": STORY, "Question": Q, "Ground Truth Answer": "4"}, STORY, Q, "4", None),
    "livebench": ({"turns": [Q], "ground_truth": "4"}, None, Q, "4", None),
    "openai_evals": ({"input": CHAT[1:], "ideal": "4"}, None, Q, "4", None),
    "parameters": ({"question": Q, "a": 2, "b": 5, "answer": 5}, None, Q, "5", None),
}  # fmt: skip

NLI = ["entailment", "neutral", "contradiction"]
# A row from a statement and a label; the file's labels; and the options that they stand for.
CLASSES = {
    "boolq_numbered": (lambda s, y: {"question": f"is it so that {s}", "passage": STORY, "label": y}, [1, 0], ["yes", "no"]),
    "creak": (lambda s, y: {"sentence": s, "label": y}, [True, False], ["true", "false"]),
    "proofwriter": (lambda s, y: {"theory": STORY, "question": s, "answer": y}, ["True", "False", "Unknown"], ["true", "false", "unknown"]),
    "folio": (lambda s, y: {"premises": [STORY], "conclusion": s, "label": y}, ["True", "False", "Uncertain"], ["true", "false", "uncertain"]),
    "anli": (lambda s, y: {"context": STORY, "hypothesis": s, "label": y}, "enc", NLI),
    "snli": (lambda s, y: {"sentence1": STORY, "sentence2": s, "gold_label": y}, NLI, NLI),
    "scitail": (lambda s, y: {"premise": STORY, "hypothesis": s, "label": y}, ["entails", "neutral"], ["entails", "neutral"]),
}  # fmt: skip
