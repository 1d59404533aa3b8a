"""The settings that say how a source's rows become problems."""

from dataclasses import dataclass, fields

from irwh.config.schema import AUTO


@dataclass(frozen=True)
class Reading:
    """Each field is the config key of its name. None turns a part of the recognition off."""

    field_passage: str | None = AUTO
    field_choices: str | None = AUTO
    answer_list: str | None = AUTO
    answer_format: str = AUTO
    decimal_mark: str | None = AUTO
    shuffle_choices: bool = False
    keep_all_rows: bool = False
    seed: int = 0

    @property
    def keeps_all_rows(self) -> bool:
        """A null asks for the version that release 0.1.0 made, and that left out no such rows."""
        switches = self.field_passage, self.field_choices, self.answer_list, self.decimal_mark
        return self.keep_all_rows or None in switches


# The settings that pick one reading of the answers where a file allows several.
ANSWER_SETTINGS = ("answer_list", "answer_format", "decimal_mark")
READING_KEYS = tuple(field.name for field in fields(Reading))
