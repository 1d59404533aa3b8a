"""irwh: does repeating an insight in a prompt make a language model more accurate, or cheaper?

study = irwh.Warehouse().run("mock_smoke")
study.findings, study.contrasts
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from irwh.errors import InputError, IrwhError
from irwh.listener import Listener

if TYPE_CHECKING:
    from irwh.api.judged import Judged
    from irwh.api.labelling import Labelled
    from irwh.api.outcome import Outcome
    from irwh.api.planning import Preview
    from irwh.api.shortcuts import connect, load_table
    from irwh.api.study import Study
    from irwh.api.warehouse import Warehouse
    from irwh.cli.progress import StderrListener
    from irwh.cli.run_output import run
    from irwh.exchange.imports import Imported
    from irwh.exchange.verify import Verification
    from irwh.fetch.batch.files import BatchReleased, BatchWritten
    from irwh.fetch.batch.results import BatchRead
    from irwh.fetch.estimate import Estimate
    from irwh.load.dataset import Dataset
    from irwh.report.compare import Comparison
    from irwh.report.distilled import Distilled
    from irwh.report.findings import Finding
    from irwh.report.item import Item
    from irwh.report.labels import LabelReport
    from irwh.report.status import Tally
    from irwh.score.review import Case

__all__ = [
    "BatchRead",
    "BatchReleased",
    "BatchWritten",
    "Case",
    "Comparison",
    "Dataset",
    "Distilled",
    "Estimate",
    "Finding",
    "Imported",
    "InputError",
    "IrwhError",
    "Item",
    "Judged",
    "LabelReport",
    "Labelled",
    "Listener",
    "Outcome",
    "Preview",
    "StderrListener",
    "Study",
    "Tally",
    "Verification",
    "Warehouse",
    "connect",
    "load_table",
    "run",
]  # fmt: skip

# Each name's module. They are imported on first use, so that `irwh --help` waits for none of them.
_MODULES = {
    "BatchRead": "fetch.batch.results",
    "BatchReleased": "fetch.batch.files",
    "BatchWritten": "fetch.batch.files",
    "Case": "score.review",
    "Comparison": "report.compare",
    "Dataset": "load.dataset",
    "Distilled": "report.distilled",
    "Estimate": "fetch.estimate",
    "Finding": "report.findings",
    "Imported": "exchange.imports",
    "Item": "report.item",
    "LabelReport": "report.labels",
    "Judged": "api.judged",
    "Labelled": "api.labelling",
    "Outcome": "api.outcome",
    "Preview": "api.planning",
    "StderrListener": "cli.progress",
    "Study": "api.study",
    "Tally": "report.status",
    "Verification": "exchange.verify",
    "Warehouse": "api.warehouse",
    "connect": "api.shortcuts",
    "load_table": "api.shortcuts",
    "run": "cli.run_output",
}


def __dir__() -> list[str]:
    return __all__


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'irwh' has no attribute {name!r}")
        return getattr(import_module(f"irwh.{_MODULES[name]}"), name)
