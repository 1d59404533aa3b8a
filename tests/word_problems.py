"""Model-written word problems in the shape of GSM8K's files."""

THINGS = ("apples", "tickets", "marbles", "candles", "stamps", "muffins")


def word_problems(count, name="Mira"):
    """The first has 11 in each box, the next 12, and so on."""
    return [
        {
            "question": f"{name} fills 3 boxes with {n} {THINGS[n % 6]} each. How many are there?",
            "answer": f"{name} has 3 * {n} = <<3*{n}={3 * n}>>{3 * n} in all.\n#### {3 * n}",
        }
        for n in range(11, 11 + count)
    ]
