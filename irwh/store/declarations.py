"""The header of a file under `sql/`: a description, then lines such as `-- partition: run_id`."""

import re
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

_SETTING = re.compile(
    r"-- (partition|long text|zstd level|cache|columns of|listed|needs|computed once): (.*)"
)


@dataclass(frozen=True)
class Declaration:
    name: str
    description: str
    settings: dict[str, str]
    sql: str

    def names(self, setting: str) -> tuple[str, ...]:
        """A setting that lists names, with commas between them."""
        return tuple(filter(None, self.settings.get(setting, "").split(", ")))


def read_declaration(file: Path) -> Declaration:
    lines = file.read_text("utf-8").splitlines()
    header = list(takewhile(lambda line: line.startswith("--"), lines))
    settings = {found[1]: found[2] for found in map(_SETTING.fullmatch, header) if found}
    description = " ".join(line[3:] for line in header if not _SETTING.fullmatch(line))
    return Declaration(file.stem, description, settings, "\n".join(lines[len(header) :]).strip())
