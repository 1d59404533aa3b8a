"""Lists and objects that were saved as text, as happens to them in a CSV file."""

import ast
import re
import warnings
from typing import Any

from irwh.load.records import JSON

_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_NUMPY_ARRAY = re.compile(r"array\((\[.*?\]),\s*dtype=\w+\)", re.DOTALL)


def unpacked(value: Any) -> Any:
    """The list or object that a text spells in JSON, Python or NumPy. Else the value itself."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    text = _NUMPY_ARRAY.sub(r"\1", value.strip())
    try:
        return JSON.decode(text)
    except ValueError:
        pass
    # NumPy puts no commas between strings, and Python would join such strings into one.
    if re.fullmatch(r"\[\s*\]", _STRING.sub("", text)):
        text = f"[{', '.join(_STRING.findall(text))}]"
    try:
        with warnings.catch_warnings(action="ignore"):  # of LaTeX, as an unknown escape
            found = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError):
        return value
    return found if isinstance(found, list | dict) else value
