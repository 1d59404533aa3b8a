"""Commands that move data in and out."""

from pathlib import Path
from typing import Annotated

import typer

from irwh.cli.app import RUN_HELP, Config, Runs, Warehouse, app
from irwh.errors import IrwhError
from irwh.text import counted

Column = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Where the file has this field.")
]


@app.command()
def load(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE",
            help="Files, a folder, a glob, hf://OWNER/NAME/CONFIG/SPLIT, or a name in the catalog.",
        ),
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
    field_passage: Annotated[
        str, typer.Option(metavar="COLUMN", help="Or null for none.")
    ] = "auto",
    field_choices: Annotated[
        str, typer.Option(metavar="COLUMNS", help="The options: a column, A,B,C,D or null.")
    ] = "auto",
    answer_format: Annotated[str, typer.Option(help="letter, text, index0 or index1.")] = "auto",
    answer_list: Annotated[str, typer.Option(help="any, ordered, unordered or null.")] = "auto",
    decimal_mark: Annotated[str, typer.Option(help="comma, point or null.")] = "auto",
    shuffle_choices: Annotated[
        bool, typer.Option("--shuffle-choices", help="Shuffle each problem's options by seed.")
    ] = False,
    seed: Annotated[int, typer.Option(help="Seeds the order of shuffled options.")] = 0,
    keep_all_rows: Annotated[
        bool, typer.Option("--keep-all-rows", help="Even with a picture or conflicting answers.")
    ] = False,
    warehouse: Warehouse = None,
) -> None:
    """Load JSONL, JSON, CSV, TSV, Parquet, xlsx or a catalog dataset.

    Example: irwh load problems.xlsx --field-skill-text hint
    """
    from irwh.cli.output import open_warehouse, say
    from irwh.report.datasets import example_text, loaded_text

    dataset = open_warehouse(warehouse).load(
        sources[0] if sources and len(sources) == 1 else sources,
        name=name,
        sql=select,
        field_question_id=field_question_id,
        field_question=field_question,
        field_answer=field_answer,
        field_skill_text=field_skill_text,
        field_topic=field_topic,
        field_difficulty=field_difficulty,
        field_passage=_or_null(field_passage),
        field_choices=_or_null(field_choices),
        answer_format=answer_format,
        answer_list=_or_null(answer_list),
        decimal_mark=_or_null(decimal_mark),
        shuffle_choices=shuffle_choices,
        seed=seed,
        keep_all_rows=keep_all_rows,
    )
    say(f"{loaded_text(dataset)}\n\n{example_text(dataset)}")


def _or_null(word: str) -> str | None:
    return None if word.lower() in ("null", "none") else word


@app.command()
def datasets(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Show sample rows of this one.")
    ] = None,
    rows: Annotated[int, typer.Option(min=1, help="How many sample rows.")] = 3,
    warehouse: Warehouse = None,
) -> None:
    """List loaded and catalog datasets, or show sample rows.

    Example: irwh datasets starter
    """
    from irwh.cli.output import open_warehouse, say
    from irwh.report.datasets import listed_text, loaded_text, sample_text

    if name is None:
        say("\n".join(map(listed_text, open_warehouse(warehouse).datasets())))
    else:
        dataset, problems = open_warehouse(warehouse).sample(name, rows)
        say("\n\n".join([loaded_text(dataset), *map(sample_text, problems)]))


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the files go.")],
    runs: Runs = None,
    config: Config = None,
    views: Annotated[bool, typer.Option(help="The tables alone are enough for an import.")] = True,
    bundle: Annotated[
        bool,
        typer.Option("--bundle", help="For a reviewer: add a study's report, config and README."),
    ] = False,
    warehouse: Warehouse = None,
) -> None:
    """Write runs as Parquet files, or as a bundle for a reviewer.

    With no run named, it writes the whole warehouse.

    Example: irwh export out my_study --bundle
    """
    from irwh.cli.output import named_study, open_warehouse, say

    opened = open_warehouse(warehouse)
    if bundle:
        study = opened.study(*(runs or ()), config=config)
        counts = study.export(folder, views, bundle=True)
    else:
        counts = (named_study(opened, runs, config) or opened).export(folder, views)
    say(
        f"Wrote {len(counts)} Parquet files to {folder}: {counts['trials']:,} trials and "
        f"{counts['responses']:,} responses."
    )
    if bundle:
        say(f"With them are the report and config of {study.name}. README.md says how to recheck.")


@app.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH")], warehouse: Warehouse = None
) -> None:
    """Merge in a warehouse, an export, or the original tool's results.

    Example: irwh import ../colleague/warehouse
    """
    from irwh.cli.output import open_warehouse, say

    imported = open_warehouse(warehouse).import_from(*paths)
    say(imported)
    raise typer.Exit(0 if imported.is_consistent else IrwhError.exit_code)


@app.command()
def archive(
    runs: Annotated[list[str], typer.Argument(metavar="RUN", help=RUN_HELP)],
    undo: Annotated[bool, typer.Option("--undo", help="Bring the runs back.")] = False,
    warehouse: Warehouse = None,
) -> None:
    """Hide runs from reports and pools. Their responses are kept, and still reused.

    Example: irwh archive botched_pilot
    """
    from irwh.cli.output import open_warehouse, say

    changed = open_warehouse(warehouse).archive(*runs, undo=undo)
    verb = "Brought back" if undo else "Archived"
    say("\n".join(f"{verb} {run_id}" for run_id in changed) or "Nothing changed.")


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
    """Recheck files, hashes and keys, and name what is damaged.

    On a bundle it also recomputes the findings from the responses, and names any that differ.
    """
    from irwh.cli.output import open_warehouse, say
    from irwh.store.exports import is_export

    opened = open_warehouse(warehouse)
    if drop_damaged and (dropped := opened.drop_damaged()):
        say("\n  ".join(["Dropped:", *dropped]))
        say("Now import a backup or run the configs again, and then verify again.")
        return
    found = opened.verify()
    if found.damage and is_export(opened.path):
        raise IrwhError(
            "\n  ".join([f"{opened.path} does not hold up:", *found.damage])
            + "\nCopy the export again, or ask its author."
        )
    if found.damage:
        raise IrwhError(
            "\n  ".join([f"{opened.path} is damaged:", *found.damage])
            + "\nCopy a damaged file back from a backup. To go on without it, use irwh verify "
            "--drop-damaged. Lost rows come back with an import, or when their config runs again."
        )
    if found.n_unlisted:
        say(f"snapshot.json did not list {found.n_unlisted:,} parts. They are sound, and are read.")
    say(
        f"No damage: {found.n_files:,} files, {found.n_responses:,} responses; hashes, keys and "
        "links hold."
    )
    if found.n_findings is not None:
        say(f"All {found.n_findings:,} rows of findings are as the responses give them.")
    if found.n_trusted_labels:
        say(
            f"They take {counted(found.n_trusted_labels, 'label')} on trust: by people, or by a "
            "judge whose reply is not in the bundle."
        )
