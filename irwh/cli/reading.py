"""Commands that read results."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from irwh.cli.app import Config, Run, Runs, Warehouse, app
from irwh.errors import InputError, NoRunsError
from irwh.text import counted


@app.command()
def status(runs: Runs = None, config: Config = None, warehouse: Warehouse = None) -> None:
    """List runs: done, pending, failed by cause, spent."""
    from irwh.cli.output import named_study, open_warehouse, say
    from irwh.report.status import status_text

    opened = open_warehouse(warehouse)
    states = (named_study(opened, runs, config) or opened).status()
    say(status_text(states) or NoRunsError(opened.path))


@app.command()
def report(
    runs: Runs = None,
    config: Config = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD", help="Effects by a factor, model, or field such as topic."),
    ] = None,
    show_all: Annotated[
        bool, typer.Option("--all", help="Every finding and caution, and --by uncut.")
    ] = False,
    effect: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Items needed to detect this effect; 0.05 is 5 points."),
    ] = None,
    contrasts: Annotated[
        str | None,
        typer.Option(metavar="JSON", help="Explore these contrasts, without storing them."),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one self-contained page.")
    ] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the figures as SVG and PDF.")
    ] = None,
    figure_width: Annotated[
        float | None, typer.Option(metavar="INCHES", help="The figures' width; 7 by default.")
    ] = None,
    tables: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save the tables and methods as Markdown and LaTeX."),
    ] = None,
    warehouse: Warehouse = None,
) -> None:
    """Show the findings of runs; by default, of the latest config.

    Example: irwh report mock_smoke --by topic --html report.html
    """
    from irwh.api.paths import writable_folder
    from irwh.cli.output import open_warehouse, say, width

    if show_all and not html and effect is not None:
        raise InputError("--all prints just the findings. Give --effect without it.")
    if figure_width is not None and not figures:
        raise InputError("--figure-width is for the files of --figures DIR. Give that too.")
    folders = {"--html": html and html.parent, "--figures": figures, "--tables": tables}
    for flag, folder in folders.items():
        if folder:
            writable_folder(folder, flag)
    try:
        study = open_warehouse(warehouse).study(*(runs or ()), config=config)
    except NoRunsError as error:
        if any(folders.values()):
            raise
        say(error)
        return
    if contrasts is not None:
        from irwh.config.flags import parse_flags

        study = study.explore(parse_flags(["--contrasts", contrasts])["contrasts"])
    with study:
        if show_all:
            text = study.all_findings(width(), by or ())
        else:
            text = study.dashboard(by or (), effect, width())
        # The figures go first, since their width can be refused.
        written = [(figures, study.save_figures(figures, figure_width))] if figures else []
        written += [(tables, study.save_tables(tables))] if tables else []
        saved: list[object] = [study.save_html(html, by or (), effect)] if html else []
        saved += [f"{counted(len(paths), 'file')} in {folder}" for folder, paths in written]
    say("\n".join([text, *(f"Saved {each}" for each in saved)]))


@app.command()
def show(
    run: Run,
    question_id: Annotated[str, typer.Argument(metavar="QUESTION_ID")],
    warehouse: Warehouse = None,
) -> None:
    """Print one item's responses under every condition.

    Example: irwh show mock_smoke starter_001
    """
    from irwh.cli.output import open_warehouse, say, width
    from irwh.report.item import item_text

    with open_warehouse(warehouse).study(run) as study:
        say("\n\n".join(item_text(item, width()) for item in study.item(question_id)))


@app.command()
def compare(first: Run, second: Run, warehouse: Warehouse = None) -> None:
    """Did the effects of one run replicate in another?

    Example: irwh compare pilot replication
    """
    from irwh.cli.output import open_warehouse, say, width

    comparisons = open_warehouse(warehouse).compare(first, second)
    say("\n\n\n".join(each.text(width()) for each in comparisons))


@app.command()
def sql(
    query: Annotated[
        str | None, typer.Argument(metavar="QUERY", help="DuckDB SQL, or - to read it from stdin.")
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
    describe: Annotated[
        str | None, typer.Option(metavar="NAME", help="Explain the columns of a table or view.")
    ] = None,
    show_all: Annotated[bool, typer.Option("--all", help="List the internal views too.")] = False,
    warehouse: Warehouse = None,
) -> None:
    """Query the warehouse. With no query, list its tables and views.

    Example: irwh sql "select recipe, accuracy from condition_summary"
    """
    from irwh.cli.output import open_warehouse, printing, say
    from irwh.report.columns import column_query
    from irwh.report.formats import definitions_text, listing_text, write_rows

    is_listing = query is None
    if describe:
        query = column_query(describe)
    elif query is None:
        query = "from descriptions" if show_all else "from descriptions where stage is not null"
    elif query == "-":
        query = sys.stdin.read()
    with open_warehouse(warehouse).query(query, run or ()) as result:
        if result is None:
            return
        if output == "table" and describe:
            say(
                definitions_text(
                    [(name, f"{text} ({kind})") for name, kind, text in result.fetchall()]
                )
            )
        elif output == "table" and is_listing:
            say(listing_text(result.fetchall()))
        else:
            with printing():
                write_rows(result, output, sys.stdout)
