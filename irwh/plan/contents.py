"""What each condition shows, in the terms in which `condition_pairs` compares conditions."""

from collections.abc import Sequence

from irwh.config.recipes import TURNS, Condition


def contents_of(condition: Condition, pieces: Sequence[str]) -> list[str]:
    """`conditions.contents`. `pieces` are what the items' questions are made of, or just q."""
    same = {"q": pieces} if len(pieces) > 1 else {"stem": ["q"]}
    contents = [piece for shown in condition.contents for piece in same.get(shown, [shown])]
    joining = _joining_texts(contents)
    return ["sep" if shown in joining else shown for shown in contents]


def _joining_texts(contents: list[str]) -> set[str]:
    """The fixed texts that only lead into a repeat, or are the assistant's reply."""
    fixed = {shown for shown in contents if shown.startswith("text:")}
    turn = None
    for place, shown in enumerate(contents):
        turn = shown if shown in TURNS else turn
        if shown in fixed and turn != "assistant:":
            following = next((each for each in contents[place + 1 :] if each != "sep"), None)
            if following in TURNS or following not in contents[:place]:
                fixed.remove(shown)
    return fixed
