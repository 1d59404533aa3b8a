"""The command that has a model decide doubtful replies."""

from collections.abc import Collection
from typing import Annotated

import typer

from irwh.cli.app import RUN_HELP, Warehouse, app
from irwh.cli.running import TakesConfigKeys


class _TakesJudgeKeys(TakesConfigKeys):
    def config_keys(self) -> Collection[str]:
        from irwh.config.judge import JUDGE_KEYS

        return JUDGE_KEYS


@app.command(cls=_TakesJudgeKeys)
def judge(
    words: Annotated[list[str] | None, typer.Argument(metavar="RUN", help=RUN_HELP)] = None,
    config: Annotated[
        str | None,
        typer.Option(metavar="NAME_OR_PATH", help="A file of the judge's keys, or a run's config."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show a prompt and the cost; send and store nothing.")
    ] = False,
    send: Annotated[
        bool, typer.Option(help="With --no-send, store the requests for irwh batch write.")
    ] = True,
    warehouse: Warehouse = None,
) -> None:
    """Have a model decide the doubtful replies.

    Example: irwh judge my_study --provider ollama --model llama3.1
    """
    from irwh.api.judge_choice import describes_runs
    from irwh.cli.output import labels_text, open_warehouse, say
    from irwh.config.flags import parse_names_and_flags

    names, flags = parse_names_and_flags(words or ())
    names_runs = not names and describes_runs(config)
    with open_warehouse(warehouse).study(*names, config=config if names_runs else None) as study:
        judged = study.judge(config, dry_run=dry_run, send=send, **flags)
        say(judged)
        if not dry_run and judged.exit_code != 130 and (text := labels_text(study)):
            say(f"\n{text}")
    raise typer.Exit(judged.exit_code)
