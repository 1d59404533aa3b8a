"""What a judge decided, or would cost."""

from irwh.fetch.estimate import Estimate
from irwh.report.layout import WIDTH, paragraph
from irwh.report.preview import cap_text, cost_text
from irwh.score.judge import Verdicts
from irwh.text import plain


def verdicts_text(judge: str, counts: Verdicts) -> str:
    if not counts.n_cases:
        return plain(f"No reply is doubtful, so the judge, {judge}, has nothing to decide.")
    sentences = [
        f"Of {_replies(counts.n_cases)}, {judge} finds {counts.n_correct:,} correct and "
        f"{counts.n_incorrect:,} incorrect."
    ]
    if counts.n_no_verdict:
        sentences.append(f"It gave no verdict on {counts.n_no_verdict:,}, and is not asked again.")
    if counts.n_cut_off:
        sentences.append(f"Of those, {counts.n_cut_off:,} were cut off at its max_tokens.")
    if counts.n_unanswered:
        sentences.append(f"It has yet to answer {counts.n_unanswered:,}.")
    if counts.n_replaced:
        sentences.append(f"On {counts.n_replaced:,}, its verdict replaces another judge's.")
    if counts.n_outranked:
        sentences.append(
            f"On {counts.n_outranked:,}, a later judge's verdict holds instead. To bring this "
            "one's back at no cost, name it in irwh judge."
        )
    return plain(paragraph(" ".join(sentences), WIDTH))


def judge_preview(judge: str, counts: Verdicts, costs: Estimate, prompt: str) -> str:
    batched = f", {costs.n_batched:,} out in batch files" if costs.n_batched else ""
    facts = [
        f"Job {costs.run_id}",
        f"  Judge       {judge}, for {_replies(counts.n_cases)}",
        f"  Calls       {costs.n_needed:,} needed, {costs.n_stored:,} stored{batched}",
        f"  Cost        {cost_text(costs)}",
    ]
    sections = [
        f"--- One of the judge's prompts ---\n{prompt}",
        "\n".join(facts),
        cap_text([costs]),
        "Dry run: nothing was sent or stored.",
    ]
    return plain("\n\n".join(filter(None, sections)))


def _replies(count: int) -> str:
    return f"{count:,} distinct doubtful {'reply' if count == 1 else 'replies'}"
