"""A reviewer's bundle: a study's export with its findings, config, report and a README."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from irwh.exchange.bundle_config import CONFIG, config_files
from irwh.exchange.export import table_queries, write_export
from irwh.exchange.recheck import finding_queries
from irwh.store.db import Connection, value
from irwh.store.exports import README, BundleIndex
from irwh.store.views import rules_version
from irwh.text import counted, one_line

REPORT = "report.html"


def write_bundle(
    db: Connection,
    folder: Path,
    name: str,
    run_ids: Sequence[str],
    report_html: str,
    with_views: bool,
) -> dict[str, int]:
    """Export the open study for a reviewer. Gives each Parquet file's row count."""
    index = BundleIndex(list(run_ids), version("irwh"), rules_version())
    findings, configs = finding_queries(db, run_ids), config_files(db, run_ids)
    documents = configs | {
        REPORT: report_html,
        README: _readme(db, name, index, list(findings), CONFIG in configs),
    }
    queries = table_queries(db, with_views, only_listed=True) | findings
    return write_export(db, folder, queries, index, documents)


def _readme(
    db: Connection, name: str, index: BundleIndex, findings: list[str], has_config: bool
) -> str:
    n_trials, n_responses = (
        value(db, f"select count(*) from {table}") for table in ("trials", "responses")
    )
    tables = ", ".join(f"`{each}.parquet`" for each in findings)
    lines = [
        f"# The study {_as_code(name)}",
        "",
        f"{counted(len(index.run_ids), 'run')}, {counted(n_trials, 'trial')} and "
        f"{counted(n_responses, 'response')}, exported by irwh {index.irwh_version} with the "
        f"grading rules `{index.rules_version}`.",
        "",
        "| File | Holds |",
        "|---|---|",
        f"| `{REPORT}` | The findings, figures and methods. It opens in a browser, offline |",
        f"| {tables} | The findings as numbers |",
        "| `problems.parquet`, `prompts.parquet`, `responses.parquet` | What was asked, sent and "
        "answered |",
        "| The other Parquet files | The rest of the study, for Polars, pandas, R or DuckDB |",
        "| `export.json` | Each file's SHA-256 |",
        "",
        "## Recheck it",
        "",
        "With irwh installed, in this folder. These need no key or network, and change nothing.",
        "",
        "```sh",
        "irwh verify --warehouse .  # grades every response again; names findings that differ",
        "irwh report --warehouse .  # the findings, from the responses",
        "irwh view --warehouse .    # prompts and replies side by side, in a browser",
        "```",
    ]
    if has_config:
        lines += [
            "",
            "## Run it again",
            "",
            f"`{CONFIG}` has the settings of the runs. Stored responses are reused, so the dry run "
            "shows what, if anything, is left to pay for. For fresh responses, leave out "
            "`--dry-run` and add `--fetch-tag again`. Read the config first: it names the server "
            "that your key would be sent to.",
            "",
            "```sh",
            "irwh import . --warehouse ../recheck",
            f"irwh run --config {CONFIG} --warehouse ../recheck --dry-run",
            "```",
        ]
    return "\n".join(lines) + "\n"


def _as_code(text: str) -> str:
    """A Markdown code span, in which the text can be no link or markup."""
    return "`" + one_line(text).replace("`", "'") + "`"
