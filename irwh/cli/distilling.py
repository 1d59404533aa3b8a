"""The command that has a model write a dataset's insights."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import typer

from irwh.cli.app import Config, Warehouse, app
from irwh.cli.running import TakesConfigKeys


class _TakesDistillKeys(TakesConfigKeys):
    def config_keys(self) -> Collection[str]:
        from irwh.config.distilling import DISTILL_KEYS

        return DISTILL_KEYS


@app.command(cls=_TakesDistillKeys)
def distill(
    context: typer.Context,
    name: Annotated[str, typer.Option(help="The name of the dataset with the insights.")],
    config: Config = None,
    from_run: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="Write from this run's attempts, for its items."),
    ] = None,
    prompt: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your own prompt, with {question}, {answer} and so on."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show a prompt and the cost; send and store nothing.")
    ] = False,
    warehouse: Warehouse = None,
) -> None:
    """Have a model write an insight for each problem, or resume that.

    Example: irwh distill --data-path train.jsonl --provider ollama --model llama3.1 --name cards
    """
    from irwh.cli.output import open_warehouse, say
    from irwh.config.flags import parse_flags

    flags = parse_flags(context.args)
    result = open_warehouse(warehouse).distill(
        config, name=name, from_run=from_run, prompt=prompt, dry_run=dry_run, **flags
    )
    say(result)
    raise typer.Exit(result.exit_code)
