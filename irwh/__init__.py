"""irwh: does repeating an insight in a prompt make a language model more accurate, or cheaper?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from irwh.errors import InputError, IrwhError

if TYPE_CHECKING:
    from irwh.workflow.datasets import load_table
    from irwh.workflow.experiment import run
    from irwh.workflow.query import connect

__all__ = ["InputError", "IrwhError", "connect", "load_table", "run"]

# Imported on first use, so that `irwh --help` waits for none of them.
_HOMES = {"connect": "query", "load_table": "datasets", "run": "experiment"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'irwh' has no attribute {name!r}")
    return getattr(import_module(f"irwh.workflow.{_HOMES[name]}"), name)
