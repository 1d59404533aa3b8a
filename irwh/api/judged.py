"""What judging a study did."""

from dataclasses import dataclass, field

from irwh.fetch.estimate import Estimate
from irwh.report.judge import judge_preview, verdicts_text
from irwh.report.status import Tally, tally_text
from irwh.score.judge import Verdicts


@dataclass(frozen=True)
class Judged:
    """What a judge did or, after a dry run, would do. With no doubtful reply there is no job."""

    # The judge's name in reports.
    judge: str
    job_id: str | None = None
    verdicts: Verdicts = field(default_factory=Verdicts)
    # Its responses and their cost, if requests were to be sent.
    tally: Tally | None = None
    # Only after a dry run: the calls and their cost, and one of the prompts.
    estimate: Estimate | None = None
    prompt: str | None = None

    @property
    def exit_code(self) -> int:
        """0 if the judge has replied to every request, 3 if not, and 130 after an interruption."""
        if self.tally and self.tally.fetch.is_interrupted:
            return 130
        return 3 if self.tally and not self.tally.is_complete else 0

    def __str__(self) -> str:
        if self.estimate and self.prompt:
            return judge_preview(self.judge, self.verdicts, self.estimate, self.prompt)
        text = verdicts_text(self.judge, self.verdicts)
        if self.tally:
            return f"{tally_text(self.tally)}\n{text}"
        if self.verdicts.n_unanswered:
            return f"{text}\nNothing was sent. For batch files: irwh batch write {self.job_id}"
        return text
