"""The checker's rules, in order."""


def check(gold: str, predicted: str, choices: str) -> tuple[bool, str]:
    return gold.replace(" ", "") == predicted.replace(" ", ""), "text"
