"""Commands for checking the grades by hand."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from irwh.cli.app import Config, Runs, Warehouse, app


@app.command()
def review(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The sheet to write: .xlsx or .csv.")],
    runs: Runs = None,
    sample: Annotated[int, typer.Option(help="How many random items of each run.")] = 50,
    seed: Annotated[int, typer.Option(help="Seeds the sample and the order of the rows.")] = 0,
    config: Config = None,
    warehouse: Warehouse = None,
) -> None:
    """Write a blind sheet of doubtful and random replies to label.

    Example: irwh review mock_smoke --out review.xlsx
    """
    from irwh.cli.output import open_warehouse, say
    from irwh.text import counted

    study = open_warehouse(warehouse).study(*(runs or ()), config=config)
    if n_rows := study.save_review(out, sample, seed):
        say(
            f"Wrote {counted(n_rows, 'row')} to {out}. Put right or wrong in the label column, "
            f"then: irwh label {shlex.quote(str(out))}"
        )
    else:
        say(f"No reply awaits a label, so {out} has no rows. A larger --sample draws more.")


@app.command()
def label(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A sheet from irwh review.")],
    warehouse: Warehouse = None,
) -> None:
    """Store the labels in a review sheet, and say what they change.

    Example: irwh label review.xlsx
    """
    from irwh.cli.output import labels_text, open_warehouse, say, width
    from irwh.report.layout import heading

    opened = open_warehouse(warehouse)
    labelled = opened.read_labels(file)
    say(labelled)
    for name, run_ids in labelled.run_ids.items():
        with opened.study(*run_ids) as study:
            if text := labels_text(study):
                say(f"\n{heading(name, width(), '=')}\n{text}")
