"""A study: some runs of a warehouse, with their findings, frames and figures."""

from __future__ import annotations

import html
import weakref
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from irwh.api.labelling import Labelled, store_labels
from irwh.api.outcome import Outcome
from irwh.api.paths import PathLike, writable_folder
from irwh.api.queries import as_frame, user_connection, user_query
from irwh.errors import InputError
from irwh.plan.runs import JUDGE, Run, stored_run, with_secrets
from irwh.report import cautions, findings
from irwh.report.cache import ReportCache
from irwh.report.dashboard import all_findings, dashboard
from irwh.report.data import ReportData, read_effects_by, read_report
from irwh.report.files import save
from irwh.report.findings import Finding
from irwh.report.item import Item, read_item
from irwh.report.labels import LabelReport, label_report
from irwh.report.layout import WIDTH
from irwh.report.status import run_states
from irwh.score.grading import open_graded, refresh_catalog
from irwh.score.review import DEFAULT_SAMPLE, Case, doubtful_cases, draft_sample, queued_cases
from irwh.store.db import Connection, Row, literal, literals, value
from irwh.store.session import Session
from irwh.store.store import Store
from irwh.store.views import compute_once

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from irwh.api.judged import Judged
    from irwh.config.resolve import ConfigSource
    from irwh.fetch.batch.files import BatchReleased, BatchWritten
    from irwh.providers.price_lists import PriceLists


class Study:
    """Some runs, as they stood when first read. `Warehouse.run` and `Warehouse.study` give one.

    In it, every table and view holds only what belongs to these runs.
    """

    def __init__(
        self, store: Store, run_ids: Sequence[str], configured: Sequence[Run] = ()
    ) -> None:
        """`configured` are the runs as a config gives them, with the secrets in their URLs."""
        self.run_ids = tuple(run_ids)
        self._configured = {run.run_id: run for run in configured}
        # What the last call of `fetch`, or the `run` that made this, did.
        self.outcome: Outcome | None = None
        self._store = store
        self._session: Session | None = None
        self._report: ReportData | None = None
        self._contrasts: Mapping[str, Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<irwh.Study of {', '.join(self.run_ids)}>"

    def _repr_html_(self) -> str:
        """The report's page, in a frame that keeps its styles from the notebook's."""
        page, style = html.escape(self.html()), "width: 100%; height: 45rem; border: 0"
        return f'<iframe sandbox srcdoc="{page}" style="{style}"></iframe>'

    def close(self) -> None:
        """Free its memory. If it is used again, it shows the warehouse as it is then."""
        if self._session:
            self._session.close()
        self._session = self._report = None

    @property
    def name(self) -> str:
        """The name of the study, or of each study that its runs belong to."""
        return str(
            value(self._db, "select string_agg(distinct study, ', ' order by study) from runs")
        )

    @property
    def findings(self) -> list[Finding]:
        """A sentence for each contrast, pooled over the models where they share it."""
        return findings.findings(self._report_data)

    @property
    def cautions(self) -> list[str]:
        """What bears on all of the findings, such as missing answers."""
        mock = cautions.mock_warning(self._report_data)
        return [*([mock] if mock else []), *cautions.cautions(self._report_data)]

    @property
    def runs(self) -> pl.DataFrame:
        return self._frame("runs")

    @property
    def condition_summary(self) -> pl.DataFrame:
        return self._frame("condition_summary")

    @property
    def contrasts(self) -> pl.DataFrame:
        """Each run's contrasts, with verdicts that allow for that run's alone."""
        return self._frame("contrasts")

    @property
    def joint_contrasts(self) -> pl.DataFrame:
        """The runs' contrasts and the pooled ones, as in a report on several."""
        return self._macro_frame("joint_contrasts")

    @property
    def factor_tests(self) -> pl.DataFrame:
        """For each contrast and factor, whether the effect differs between its levels."""
        return self._macro_frame("factor_tests")

    @property
    def wins_and_losses(self) -> pl.DataFrame:
        """For each contrast, and each level of a factor: the runs that won, tied and lost."""
        return self._macro_frame("wins_and_losses")

    @property
    def outcome_summary(self) -> pl.DataFrame:
        """The means of the config's `outcomes`, by run and condition."""
        return self._frame("outcome_summary")

    @property
    def outcome_contrasts(self) -> pl.DataFrame:
        """`contrasts` for the config's `outcomes`."""
        return self._frame("outcome_contrasts")

    @property
    def joint_outcomes(self) -> pl.DataFrame:
        """`joint_contrasts` for the config's `outcomes`."""
        return self._macro_frame("joint_outcomes")

    @property
    def scores(self) -> pl.DataFrame:
        return self._frame("scores", "order by run_id, item_index, repeat_idx, k")

    @property
    def results(self) -> pl.DataFrame:
        """`scores` with the problems and the whole replies, all in memory."""
        return self._frame("results").sort("run_id", "item_index", "repeat_idx", "k")

    def explore(self, contrasts: Mapping[str, Any]) -> Study:
        """These runs under other contrasts, written as in a config. Nothing is stored."""
        explored = Study(self._store, self.run_ids)
        explored._contrasts = contrasts
        return explored

    def effects_by(self, field: str) -> pl.DataFrame:
        """The contrasts within each topic, difficulty or value of a metadata field."""
        read_effects_by(self._db, field)
        return self.sql(f"from effects_by({literal(field)})")

    def group_tests(self, field: str) -> pl.DataFrame:
        """For each contrast, whether its effect differs between the groups of `effects_by`."""
        read_effects_by(self._db, field)
        return self.sql(f"from group_tests({literal(field)}, {literals(self.run_ids)})")

    def sql(self, query: str) -> pl.DataFrame:
        with user_query(self._scored(), query) as result:
            return as_frame(result)

    def connect(self) -> Connection:
        """A DuckDB connection of the caller's own, with these runs as they stand now."""
        return user_connection(self._store, self.run_ids)

    def status(self) -> list[Row]:
        """Each run's row of `run_status`, with its `state` and the `causes` of its errors."""
        return run_states(self._store, self.run_ids)

    def item(self, question_id: str) -> list[Item]:
        """One problem with its replies under every condition, for each run that has it."""
        query = "select list(distinct run_id) from trials where question_id = ?"
        having = value(self._db, query, [question_id]) or self.run_ids
        return [read_item(self._db, each, question_id) for each in self.run_ids if each in having]

    def dashboard(
        self,
        by: Sequence[str] = (),
        effect: float | None = None,
        width: int = WIDTH,
        lines_above: int = 0,
    ) -> str:
        """The report as text, split `by` fields, with the sample needed to detect `effect`.

        For several runs, it and the `lines_above` it that the caller prints fit in 100 lines.
        """
        options: dict[str, Any] = {"by": _names(by), "effect": _checked(effect)}
        options |= {"width": width, "lines_above": lines_above}
        return self._cache.text(
            ["dashboard", self.run_ids, options],
            lambda: dashboard(self._db, self._report_data, **options),
        )

    def all_findings(self, width: int = WIDTH, by: Sequence[str] = ()) -> str:
        """Every finding, remark and caution as text, and the tables of `by` whole."""
        return all_findings(self._db, self._report_data, _names(by), width)

    def html(self, by: Sequence[str] = (), effect: float | None = None) -> str:
        """The report as one self-contained page."""
        from irwh.report.page import page_html

        return page_html(self._db, self._report_data, _names(by), _checked(effect))

    def figures(self, width: float | None = None) -> dict[str, Figure]:
        """The report's Matplotlib figures, by name. `width` is in inches."""
        from irwh.report.figures import make_figures

        return dict(make_figures(self._db, self._report_data, width))

    def save_html(
        self, file: PathLike, by: Sequence[str] = (), effect: float | None = None
    ) -> Path:
        return save(Path(file).expanduser(), self.html(by, effect).encode())

    def save_figures(self, folder: PathLike, width: float | None = None) -> list[Path]:
        """Each figure as SVG and PDF."""
        from irwh.report.figures import save_figures

        return save_figures(self._db, self._report_data, writable_folder(folder, "figures"), width)

    def save_tables(self, folder: PathLike) -> list[Path]:
        """Each table and the methods paragraph, as Markdown and LaTeX."""
        from irwh.report.tables import save_tables

        return save_tables(self._db, self._report_data, writable_folder(folder, "tables"))

    def export(self, folder: PathLike, views: bool = True, bundle: bool = False) -> dict[str, int]:
        """Write the tables, and by default the views, as Parquet. Gives their row counts.

        `bundle` adds what a reviewer needs: the findings, config, report and a README.
        """
        from irwh.exchange.bundle import write_bundle
        from irwh.exchange.export import check_destination, table_queries, write_export

        destination = check_destination(Path(folder).expanduser(), self._store.root)
        if bundle:
            return write_bundle(self._db, destination, self.name, self.run_ids, self.html(), views)
        return write_export(self._db, destination, table_queries(self._db, views))

    def doubtful_cases(self) -> Iterator[Case]:
        """The distinct replies that the rules cannot settle and nobody has, one at a time."""
        with open_graded(self._store, self.run_ids, with_cases=True) as session:
            yield from doubtful_cases(session.db)

    def review_queue(self, sample: int = DEFAULT_SAMPLE, seed: int = 0) -> Iterator[Case]:
        """What awaits a person, shuffled: doubtful replies, and all those of random items.

        Reading it stores which `sample` items of each run were drawn.
        """
        self._store.require_writable()
        self.close()
        with open_graded(self._store, self.run_ids, with_cases=True) as session:
            draft_sample(session, sample, seed)
            session.commit()
            refresh_catalog(self._store)
            yield from queued_cases(session.db, seed)

    def save_review(self, file: PathLike, sample: int = DEFAULT_SAMPLE, seed: int = 0) -> int:
        """Write `review_queue` as an xlsx or CSV sheet. Gives its number of rows."""
        from irwh.report.sheets import check_destination, write_sheet

        path = Path(file).expanduser()
        check_destination(path)
        return write_sheet(path, self.review_queue(sample, seed))

    def label(self, labels: Mapping[str, bool]) -> Labelled:
        """`Warehouse.label`, after which this study shows the new scores."""
        self.close()
        return store_labels(self._store, labels)

    def judge(
        self, config: ConfigSource = None, *, dry_run: bool = False, send: bool = True, **keys: Any
    ) -> Judged:
        """Have a model decide the doubtful replies. Afterwards this study shows the new scores.

        `config` and `keys` name the model; without them it is the study's own judge. Without
        `send`, the requests are only stored, for batch files. An incomplete job returns.
        """
        from irwh.api.judging import judge_study

        self.close()
        return judge_study(self._store, self.run_ids, config, keys, dry_run=dry_run, send=send)

    def label_report(self) -> LabelReport | None:
        """What labels changed, and the effects corrected by them. None if there is no label."""
        return label_report(self._db, self._report_data)

    def fetch(self) -> Outcome:
        """Fetch what the runs lack, and write their result folders."""
        from irwh.fetch.preflight import check_ready
        from irwh.providers.price_lists import PriceLists

        runs, price_lists = self._stored_runs(), PriceLists()
        with self._store.open(self.run_ids) as session:
            unfinished = check_ready(session.db, runs, price_lists)
        return self._complete(runs, unfinished, price_lists)

    def write_batches(
        self, folder: PathLike = "batches", shards: int | None = None
    ) -> dict[str, BatchWritten]:
        """Save each run's unsent requests as batch files, and hold them back from fetches."""
        from irwh.fetch.batch.files import write_batches

        path = Path(folder).expanduser()
        written = write_batches(self._store, self._stored_runs(), path, shards)
        refresh_catalog(self._store)
        return written

    def release_batches(self) -> dict[str, BatchReleased]:
        """Stop waiting for the runs' batches, so that their requests can be sent again."""
        from irwh.fetch.batch.files import release_batch

        released = {run.run_id: release_batch(self._store, run) for run in self._stored_runs()}
        refresh_catalog(self._store)
        return released

    def _complete(
        self, runs: Sequence[Run], unfinished: Sequence[Run], price_lists: PriceLists
    ) -> Outcome:
        from irwh.api.fetching import conclude, fetch_each

        if any(run.config.judge or run.purpose == JUDGE for run in runs):
            from irwh.api.judging import fetch_and_judge

            fetched, judged = fetch_and_judge(self._store, runs, unfinished, price_lists)
        else:
            fetched, judged = fetch_each(self._store, unfinished, price_lists), ()
        self.close()
        refresh_catalog(self._store)
        self.outcome = conclude(self._open().db, self._cache, runs, fetched).with_judges(judged)
        return self.outcome

    def _stored_runs(self) -> list[Run]:
        """The runs with their settings, for a call that is about to change the warehouse."""
        self._store.require_writable()
        self.close()
        with self._store.open() as session:
            compute_once(session.db, "runs")
            runs = [stored_run(session.db, run_id) for run_id in self.run_ids]
        return [with_secrets(run, self._configured.get(run.run_id, run)) for run in runs]

    def _open(self) -> Session:
        if self._session is None:
            session = open_graded(self._store, self.run_ids, with_scores=False)
            weakref.finalize(self, session.space.remove)
            if self._contrasts is not None:
                from irwh.summarise.exploring import draft_contrasts

                draft_contrasts(session, self._contrasts)
                session.show(self.run_ids)
            self._session = session
        return self._session

    def _scored(self) -> Session:
        session = self._open()
        if session.is_unaltered:
            compute_once(session.db, "scores")
        return session

    @property
    def _db(self) -> Connection:
        return self._scored().db

    @property
    def _cache(self) -> ReportCache:
        return ReportCache(self._open(), self._store.can_update)

    @property
    def _report_data(self) -> ReportData:
        if self._report is None:
            self._report = read_report(self._db, self.run_ids)
        return self._report

    def _macro_frame(self, macro: str) -> pl.DataFrame:
        return self.sql(f"from {macro}({literals(self.run_ids)})")

    def _frame(self, view: str, order: str = "") -> pl.DataFrame:
        compute_once(self._db, view)
        return self.sql(f"from {view} {order}")


def _names(by: Sequence[str]) -> list[str]:
    """Take a lone string as one name."""
    return [by] if isinstance(by, str) else list(by)


def _checked(effect: float | None) -> float | None:
    if effect is not None and not 0 < effect < 1:
        raise InputError(f"--effect: {effect:g} should be a proportion: 0.05 is 5 points.")
    return effect
