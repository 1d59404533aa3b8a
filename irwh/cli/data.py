"""Commands that move data in and out."""

from pathlib import Path
from typing import Annotated

import typer

from irwh.cli.app import Config, Runs, Warehouse, app

Column = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Where the file has this field.")
]


@app.command()
def load(
    source: Annotated[
        str | None,
        typer.Argument(metavar="FILE_OR_NAME", help="A table, or a name in the catalog."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="The dataset's name; else the file's.")] = None,
    select: Annotated[
        str | None,
        typer.Option(
            "--sql", metavar="SELECT", help="Reshape the file, which it knows as `source`."
        ),
    ] = None,
    field_question_id: Column = None,
    field_question: Column = None,
    field_answer: Column = None,
    field_skill_text: Column = None,
    field_topic: Column = None,
    field_difficulty: Column = None,
    warehouse: Warehouse = None,
) -> None:
    """Load JSONL, JSON, CSV, TSV, Parquet, xlsx or a catalog dataset.

    Example: irwh load problems.xlsx --field-skill-text hint
    """
    from irwh.workflow.datasets import load_table, loaded_text

    dataset = load_table(
        source,
        name=name,
        sql=select,
        warehouse=warehouse,
        field_question_id=field_question_id,
        field_question=field_question,
        field_answer=field_answer,
        field_skill_text=field_skill_text,
        field_topic=field_topic,
        field_difficulty=field_difficulty,
    )
    print(loaded_text(dataset))


@app.command()
def datasets(
    name: Annotated[str | None, typer.Argument(help="Show sample rows of this one.")] = None,
    rows: Annotated[int, typer.Option(min=1, help="How many sample rows.")] = 3,
    warehouse: Warehouse = None,
) -> None:
    """List loaded and catalog datasets, or show sample rows.

    Example: irwh datasets starter
    """
    from irwh.workflow.datasets import datasets_text

    print(datasets_text(name, rows, warehouse))


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    runs: Runs = None,
    config: Config = None,
    views: Annotated[bool, typer.Option(help="The tables alone are enough for an import.")] = True,
    warehouse: Warehouse = None,
) -> None:
    """Write each table and view as DIR/NAME.parquet, for all or some runs.

    Example: irwh export out
    """
    from irwh.workflow import transfer

    print(transfer.export(folder, runs, config, views, warehouse))


@app.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...")], warehouse: Warehouse = None
) -> None:
    """Merge in a warehouse, an export, or the original tool's results.

    Example: irwh import ../colleague/warehouse
    """
    from irwh.workflow import transfer

    text, exit_code = transfer.import_paths(paths, warehouse)
    print(text)
    raise typer.Exit(exit_code)


@app.command()
def verify(
    drop_damaged: Annotated[
        bool,
        typer.Option(
            "--drop-damaged", help="Set damaged files aside, and go on without their rows."
        ),
    ] = False,
    warehouse: Warehouse = None,
) -> None:
    """Recheck files, hashes and keys, and name what is damaged."""
    from irwh.workflow import transfer

    print(transfer.verify(warehouse, drop_damaged))
