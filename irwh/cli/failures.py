"""Turning the errors of the system and of DuckDB into a message and an exit code."""

import errno
import os

from irwh.errors import InputError, IrwhError

_KEPT = "What was stored is kept"


class _Interrupted(IrwhError):
    exit_code = 130


def explain(error: Exception) -> IrwhError | None:
    """None for an error that is a fault in irwh, whose traceback should be shown."""
    if isinstance(error, IrwhError):
        return error
    import duckdb

    if isinstance(error, duckdb.InterruptException) or str(error) == "Query interrupted":
        return _Interrupted()
    if isinstance(error, MemoryError | duckdb.OutOfMemoryException):
        return IrwhError(
            f"Out of memory. {_KEPT}. Free some, or give DuckDB more, as in "
            "IRWH_MEMORY_LIMIT=8GB, and run this again."
        )
    if isinstance(error, OSError):
        return _explain_os_error(error)
    if isinstance(error, duckdb.IOException):
        return IrwhError(f"{error}\nCheck the disk's free space, and run irwh verify.")
    if isinstance(error, duckdb.OperationalError | duckdb.InvalidInputException):
        return IrwhError(f"{error}\nA file may be damaged: run irwh verify.")
    return None


def _explain_os_error(error: OSError) -> IrwhError:
    where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
    cause = f"{where}{error.strerror or error}."
    # A path that is missing, of the wrong kind or forbidden is a mistake; a full disk is not.
    if type(error) is not OSError or error.errno in (errno.ENAMETOOLONG, errno.EROFS):
        return InputError(f"{cause} Check the path.")
    return IrwhError(f"{cause} {_KEPT}; fix this and rerun.")
