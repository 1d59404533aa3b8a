"""The Typer application, and the arguments that its commands share."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Warehouse = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="A warehouse or an export; else $IRWH_WAREHOUSE, else ./warehouse."
    ),
]
Config = Annotated[str | None, typer.Option(metavar="NAME_OR_PATH", help="A JSON or YAML config.")]
RUN_HELP = "The name of a study or an experiment, a run's id, or a unique prefix of one."
Runs = Annotated[list[str] | None, typer.Argument(metavar="RUN", help=RUN_HELP)]
Run = Annotated[str, typer.Argument(metavar="RUN", help=RUN_HELP)]


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"irwh {version('irwh')}")
        raise typer.Exit


@app.callback()
def irwh(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Does repeating an insight in a prompt make a model more accurate, or cheaper?

    Try it offline: irwh --config mock_smoke

    Exit codes: 0 complete; 2 bad input, nothing sent; 3 incomplete, with all that arrived kept;
    130 interrupted.
    """
