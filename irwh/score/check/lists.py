"""Whether two lists of values are the same: reordered, named, or grouped into tuples."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

from irwh.score.check.prose import Item
from irwh.score.check.structure import in_order, is_equation, name_of, pair_off, same, same_region
from irwh.score.check.syntax import Node
from irwh.score.check.values import evaluate, is_less, variables


def _same_item(gold: Item, answer: Item) -> bool:
    is_range = gold.tree.kind == "relation" and not is_equation(gold.tree)
    is_range |= gold.tree.kind == "symbol" and bool(gold.sort)
    return (
        len({gold.unit, answer.unit} - {None}) < 2
        and not (is_range and gold.sort != answer.sort)
        and same(gold.tree, answer.tree)
    )


def _case(item: Item) -> set[str]:
    return set(re.findall(r"odd|even|\d+|[<>≤≥]", item.condition))


def same_list(golds: Sequence[Item], answers: Sequence[Item]) -> bool:
    if _same_items(golds, answers):
        return True
    ours, theirs = _spread(golds), _spread(answers)
    return _same_items(ours, theirs) or _same_items(_grouped(ours), _grouped(theirs))


def _spread(found: Sequence[Item]) -> list[Item]:
    """One value to each item: "x = y = 0" and "(x, y) ∈ {(1, 2), (3, 4)}" each hold two."""
    spread = []
    for item in found:
        tree, trees = item.tree, [item.tree]
        if is_equation(tree) and all(side.kind == "symbol" for side in tree.args[:-1]):
            trees = [Node("relation", (name, tree.args[-1]), "=") for name in tree.args[:-1]]
        elif tree.text == "∈" and tree.args[1].kind == "set":
            trees = [Node("relation", (tree.args[0], one), "=") for one in tree.args[1].args]
        spread += [item._replace(tree=one) for one in trees]
    return spread


def _grouped(found: list[Item]) -> list[Item]:
    """The pairs (0, 2), (9, 11) for "x = 0, y = 2 and x = 9, y = 11"."""
    names = [name_of(item.tree) for item in found]
    size = len(set(names))
    if None in names or not 1 < size < len(names) or names != names[:size] * (len(names) // size):
        return found
    trees = [item.tree for item in found]
    return [
        Item(Node("tuple", tuple(_by_name(trees[start : start + size])), "()"))
        for start in range(0, len(trees), size)
    ]


def _same_items(golds: Sequence[Item], answers: Sequence[Item]) -> bool:
    ours, theirs = [item.tree for item in golds], [item.tree for item in answers]
    if len(golds) == 1 and all(_same_item(golds[0], answer) for answer in answers):
        return len({name_of(tree) for tree in theirs} - {None}) < 2
    names = [{name_of(tree) for tree in trees} for trees in (ours, theirs)]
    has_same_labels = {item.label for item in golds} == {item.label for item in answers}

    def is_match(gold: Item, answer: Item) -> bool:
        is_swapped = names[0] == names[1] and name_of(gold.tree) != name_of(answer.tree)
        is_swapped |= has_same_labels and gold.label != answer.label and all(i.label for i in golds)
        is_other_case = _case(gold) and _case(answer) and _case(gold) != _case(answer)
        return not is_swapped and not is_other_case and _same_item(gold, answer)

    if len(golds) > 1 and pair_off(golds, answers, is_match):
        return True
    if any(
        tree.kind in ("∪", "∖") or (tree.kind == "relation" and not name_of(tree))
        for tree in ours + theirs
    ):
        return len({item.sort for item in (*golds, *answers)}) == 1 and same_region(ours, theirs)
    if len(ours) == 1 < len(theirs):
        return in_order(_members(ours[0]), _by_name(theirs, name_of(ours[0])))
    return len(theirs) == 1 < len(ours) and in_order(
        _by_name(ours, name_of(theirs[0])), _members(theirs[0])
    )


def _members(tree: Node) -> Sequence[Node]:
    """The entries of a tuple, named or not. "1, 2" is never the interval [1, 2)."""
    tree = tree.args[-1] if name_of(tree) else tree
    return tree.args if tree.kind == "tuple" and (tree.text == "()" or tree.args[2:]) else ()


def _by_name(trees: list[Node], order: Node | None = None) -> list[Node]:
    """ "y = 2, x = 1" is the pair (1, 2), and "x = 1, x = 2" is no pair."""
    names = [name.text for tree in trees if (name := name_of(tree))]
    if len(set(names)) < len(names):
        return trees[:1]
    if order and set(order.args) == {name_of(tree) for tree in trees}:
        return sorted(trees, key=lambda tree: order.args.index(tree.args[0]))
    # Neighbours in the alphabet, such as p and q, have an order. Others stay as they are written.
    if len(names) == len(trees) and "".join(sorted(names)) in ascii_lowercase:
        return sorted(trees, key=lambda tree: tree.args[0].text)
    return trees


def joined_bounds(found: list[Item]) -> list[Item]:
    """ "x > 1 and x < 3" as one chain, and "x > 0 and x ≠ 1" as one region."""
    trees = [item.tree for item in found]
    if trees[1:] and trees[-1].text == "≠" and trees[-1].args[0] in trees[0].args:
        whole, *others = joined_bounds(found[:-1])
        if not others:
            return [Item(Node("∖", (whole.tree, Node("set", trees[-1].args[1:]))), sort=whole.sort)]
    if len(trees) == 2 and all(tree.kind == "relation" for tree in trees):
        high, low = sorted(trees, key=lambda tree: tree.text in ">≥")
        if low.text in (">", "≥") and high.text in ("<", "≤") and low.args[0] == high.args[0]:
            bounds = [evaluate(tree.args[1]) for tree in (low, high) if not variables(tree.args[1])]
            if len(bounds) == 2 and None not in bounds and is_less(*bounds):
                operators = ("<" if low.text == ">" else "≤") + high.text
                return [Item(Node("relation", (low.args[1], *high.args), operators))]
    return found
