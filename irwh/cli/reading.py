"""Commands that read results."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from irwh.cli.app import Config, Run, Runs, Warehouse, app


@app.command()
def status(runs: Runs = None, config: Config = None, warehouse: Warehouse = None) -> None:
    """List runs: done, pending, failed by cause, spent."""
    from irwh.workflow import reports

    print(reports.status(runs, config, warehouse))


@app.command()
def report(
    runs: Runs = None,
    config: Config = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD", help="Effects by topic, difficulty or a metadata field."),
    ] = None,
    effect: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Items needed to detect this effect; 0.05 is 5 points."),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one self-contained page.")
    ] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the figures as SVG and PDF.")
    ] = None,
    tables: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the tables as Markdown and LaTeX.")
    ] = None,
    warehouse: Warehouse = None,
) -> None:
    """Show the findings of runs; with none named, of the latest config.

    Example: irwh report mock_smoke --by topic --html report.html
    """
    from irwh.workflow import reports

    files = reports.Files(html, figures, tables)
    print(reports.report(runs, config, warehouse, by or [], effect, files))


@app.command()
def show(run: Run, question_id: str, warehouse: Warehouse = None) -> None:
    """Print one item's responses under every condition.

    Example: irwh show mock_smoke starter_001
    """
    from irwh.workflow import reports

    print(reports.show(run, question_id, warehouse))


@app.command()
def compare(first: Run, second: Run, warehouse: Warehouse = None) -> None:
    """Did the effects of one run replicate in another?

    Example: irwh compare pilot replication
    """
    from irwh.workflow import reports

    print(reports.compare(first, second, warehouse))


@app.command()
def sql(
    query: Annotated[
        str | None, typer.Argument(help="DuckDB SQL, or - to read it from stdin.")
    ] = None,
    output: Annotated[
        Literal["table", "json", "jsonl", "csv"],
        typer.Option("--format", help="All but table print every value whole."),
    ] = "table",
    run: Annotated[
        list[str] | None,
        typer.Option(
            "--run", metavar="RUN", help="See only these runs: quick in a large warehouse."
        ),
    ] = None,
    warehouse: Warehouse = None,
) -> None:
    """Query the warehouse. With no query, list its tables and views.

    Example: irwh sql "select recipe, accuracy from condition_summary"
    """
    from irwh.workflow.query import print_query

    print_query(sys.stdin.read() if query == "-" else query, output, run, warehouse)
