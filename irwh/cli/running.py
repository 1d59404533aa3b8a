"""Commands that plan and fetch."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from irwh.cli.app import Config, Runs, Warehouse, app
from irwh.errors import IrwhError


class TakesConfigKeys(TyperCommand):
    """A command whose other flags are config keys, which are listed in one place, the schema."""

    allow_extra_args = True
    ignore_unknown_options = True

    def config_keys(self) -> Collection[str]:
        from irwh.config.validation import KEYS

        return KEYS

    def get_help(self, ctx: Any) -> str:
        from irwh.config.flags import flags_help

        return f"{super().get_help(ctx)}\n\n{flags_help(self.config_keys())}"


@app.command(cls=TakesConfigKeys)
def run(
    context: typer.Context,
    config: Config = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Show design, prompts and cost; send and store nothing."),
    ] = False,
    warehouse: Warehouse = None,
) -> None:
    """Run an experiment, or resume it. Flags override the config.

    Example: irwh run --config ollama_smoke --model llama3.1 --sample-size 50
    """
    from irwh.cli import run_output
    from irwh.config.flags import parse_flags

    flags = parse_flags(context.args)
    raise typer.Exit(
        run_output.run(config, warehouse=warehouse, dry_run=dry_run, **flags).exit_code
    )


@app.command(cls=TakesConfigKeys)
def plan(context: typer.Context, config: Config = None, warehouse: Warehouse = None) -> None:
    """Store a config's trials and prompts; fetch nothing.

    Example: irwh plan --config mock_smoke
    """
    from irwh.cli.output import open_warehouse, say
    from irwh.config.flags import parse_flags
    from irwh.report.status import status_text

    say(status_text(open_warehouse(warehouse).plan(config, **parse_flags(context.args)).status()))


@app.command()
def fetch(runs: Runs = None, config: Config = None, warehouse: Warehouse = None) -> None:
    """Fetch what planned runs lack. With none named, the one unfinished.

    Example: irwh fetch mock_smoke
    """
    from irwh.cli.output import open_warehouse, study_to_fetch
    from irwh.cli.run_output import print_outcome

    if study := study_to_fetch(open_warehouse(warehouse), runs, config):
        with study:
            study.fetch()
            raise typer.Exit(print_outcome(study).exit_code)


batch = typer.Typer(help="Hand pending requests to vLLM or a Batch API as files.")
app.add_typer(batch, name="batch")


@batch.command()
def write(
    runs: Runs = None,
    config: Config = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the files go.")] = Path("batches"),
    shards: Annotated[
        int | None, typer.Option(metavar="N", help="Split into N files; else at the API's limits.")
    ] = None,
    warehouse: Warehouse = None,
) -> None:
    """Save pending requests as files, which fetches then skip.

    Example: irwh batch write my_study --shards 8
    """
    from irwh.cli.output import open_warehouse, say, study_to_fetch

    study = study_to_fetch(open_warehouse(warehouse), runs, config)
    batches = study.write_batches(out, shards) if study else {}
    for run_id, written in batches.items():
        say(f"{run_id}\n{written}")
    if any(written.stop_reason for written in batches.values()):
        raise typer.Exit(IrwhError.exit_code)


@batch.command()
def read(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE")], warehouse: Warehouse = None
) -> None:
    """Store the answers in output and error files.

    They can be read in any order, any number of times.

    Example: irwh batch read output/*.jsonl
    """
    from irwh.cli.output import open_warehouse, say
    from irwh.report.status import status_text

    opened = open_warehouse(warehouse)
    result = opened.read_batches(*paths)
    states = opened.study(*result.run_ids, *result.job_ids).status()
    say(f"{result}\n\n{status_text(states)}")
    if result.n_failed or result.n_foreign:
        raise typer.Exit(IrwhError.exit_code)


@batch.command()
def release(runs: Runs = None, config: Config = None, warehouse: Warehouse = None) -> None:
    """Let written requests be fetched again."""
    from irwh.cli.output import open_warehouse, say, study_to_fetch

    if study := study_to_fetch(open_warehouse(warehouse), runs, config):
        for run_id, released in study.release_batches().items():
            say(f"{run_id}\n{released}")
