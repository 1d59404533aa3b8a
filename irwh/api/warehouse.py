"""A warehouse: running configs, naming studies, and moving data in and out."""

from __future__ import annotations

import html
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from irwh.api.labelling import Labelled, store_labels
from irwh.api.paths import PathLike
from irwh.api.queries import as_frame, user_connection, user_query
from irwh.api.study import Study
from irwh.errors import InputError, NoRunsError, suggest
from irwh.listener import Listener
from irwh.plan.archive import set_archived
from irwh.plan.runs import Run, find_runs, latest_runs, paired_runs
from irwh.report.status import run_states
from irwh.score.grading import open_graded, refresh_catalog
from irwh.store.db import Connection, Row, value
from irwh.store.location import DEFAULT, Location, default_location, is_warehouse, named_location
from irwh.store.session import Session
from irwh.store.store import Store

if TYPE_CHECKING:
    import duckdb
    import polars as pl

    from irwh.api.planning import Preview
    from irwh.config.resolve import ConfigSource
    from irwh.exchange.imports import Imported
    from irwh.exchange.verify import Verification
    from irwh.fetch.batch.results import BatchRead
    from irwh.load.dataset import Dataset
    from irwh.report.compare import Comparison
    from irwh.report.distilled import Distilled


class Warehouse:
    """The folder given, else `$IRWH_WAREHOUSE`, else `./warehouse` or the nearest one above.

    The first call that stores something makes it. An export opens too, read-only. Nothing is
    printed: progress and notices go to `listener`.
    """

    def __init__(self, path: Location = None, listener: Listener | None = None) -> None:
        named = named_location(path)
        self.path = named or default_location()
        self._is_named = named is not None
        self._store = Store(self.path, listener)
        if not named and self.path != Path(DEFAULT).resolve():
            self._store.listener.notice(f"Using the warehouse at {self.path}")

    def __repr__(self) -> str:
        return f"irwh.Warehouse({str(self.path)!r})"

    def _repr_html_(self) -> str:
        title = f"<p>{html.escape(repr(self))}</p>"
        return title + self.studies._repr_html_() if is_warehouse(self.path) else title

    def run(self, config: ConfigSource = None, **settings: Any) -> Study:
        """Plan a config, fetch what it lacks, and write its result folders.

        `config` is a name, a path or a dict, and `settings` override its keys. Bad input raises
        `InputError` with nothing sent. An incomplete run returns: see the study's `outcome`.
        """
        self._store.warm_up()
        from irwh.api.planning import draft_runs
        from irwh.fetch.preflight import check_ready
        from irwh.providers.price_lists import PriceLists

        price_lists = PriceLists()
        with self._writing() as tx:
            runs = draft_runs(tx, config, settings)
            study = Study(self._store, [run.run_id for run in runs])
            tx.show(study.run_ids)
            unfinished = check_ready(tx.db, runs, price_lists)
        study._complete(runs, unfinished, price_lists)
        return study

    def plan(self, config: ConfigSource = None, **settings: Any) -> Study:
        """Store a config's trials and prompts, and fetch nothing."""
        from irwh.api.planning import draft_runs

        with self._writing() as tx:
            runs = draft_runs(tx, config, settings)
        refresh_catalog(self._store)
        return Study(self._store, [run.run_id for run in runs])

    def preview(self, config: ConfigSource = None, **settings: Any) -> Preview:
        """A dry run, which sends and stores nothing."""
        from irwh.api.planning import draft_runs, preview_runs

        with self._store.open() as tx:
            return preview_runs(tx, draft_runs(tx, config, settings))

    def distill(
        self,
        config: ConfigSource = None,
        *,
        name: str,
        from_run: str | None = None,
        prompt: PathLike | None = None,
        dry_run: bool = False,
        **settings: Any,
    ) -> Distilled:
        """Have the config's model write an insight for each problem, and store them as `name`.

        It is shown the dataset's worked solution or, with `from_run`, that run's attempt. `prompt`
        is a file that replaces our prompt. An incomplete fetch returns: see `exit_code`.
        """
        self._store.warm_up()
        from irwh.api.distilling import distill

        file = None if prompt is None else Path(prompt).expanduser()
        return distill(self._store, config, settings, name, from_run, file, dry_run)

    def study(self, *names: str, config: ConfigSource = None) -> Study:
        """The runs that the names or the config mean, or else those of the last config planned.

        A name is a study's, an experiment's, a run's id, or a unique prefix of one.
        """
        with self._reading().open() as tx:
            run_ids = find_runs(tx.db, names)
            configured = [] if config is None else self._planned_runs(tx, config)
            run_ids += [run.run_id for run in configured]
            if not (run_ids := run_ids or latest_runs(tx.db)):
                raise NoRunsError(self.path)
        return Study(self._store, list(dict.fromkeys(run_ids)), configured)

    @property
    def studies(self) -> pl.DataFrame:
        return self.sql("from studies")

    def status(self) -> list[Row]:
        """Each run's row of `run_status`, with its `state` and the `causes` of its errors."""
        return run_states(self._reading())

    def compare(self, first: str, second: str) -> list[Comparison]:
        """Whether the effects of one run or study replicated in another, model by model."""
        from irwh.report.compare import compare_runs

        with self._reading().open() as session:
            pairs = paired_runs(session.db, first, second)
        with open_graded(self._store, {run_id for pair in pairs for run_id in pair}) as session:
            return [compare_runs(session.db, *pair) for pair in pairs]

    def archive(self, *names: str, undo: bool = False) -> list[str]:
        """Hide runs from reports and pools, or bring them back. Gives those that changed."""
        self._reading().require_writable()
        with self._store.open() as tx:
            changed = set_archived(tx, find_runs(tx.db, names, archived=undo), not undo)
            tx.commit()
        refresh_catalog(self._store)
        return changed

    def sql(self, query: str) -> pl.DataFrame:
        with self.query(query) as result:
            return as_frame(result)

    @contextmanager
    def query(
        self, query: str, runs: Sequence[str] = ()
    ) -> Iterator[duckdb.DuckDBPyRelation | None]:
        """A query's rows as a relation, which can be read piece by piece in flat memory."""
        run_ids = self.study(*runs).run_ids if runs else None
        with open_graded(self._reading(), run_ids) as session, user_query(session, query) as result:
            yield result

    def connect(self) -> Connection:
        """A DuckDB connection with every table and view, as the warehouse stands now.

        It lives in memory: it blocks no fetch, and what you create on it is not stored.
        """
        return user_connection(self._reading(), None)

    def load(
        self,
        data: object = None,
        *,
        name: str | None = None,
        sql: str | None = None,
        **options: str | int | None,
    ) -> Dataset:
        """Load paths, an hf:// address, a catalog name, a Polars frame or an Arrow table.

        Keywords are the config's keys on reading, such as `field_question="problem"`.
        """
        from irwh.config.resolve import checked_keys
        from irwh.load.catalog import entries
        from irwh.load.dataset import load_dataset, stored_dataset
        from irwh.load.source import SOURCE_KEYS, source_with

        if unknown := [key for key in options if key not in SOURCE_KEYS]:
            raise InputError(f'Unknown option "{unknown[0]}". {suggest(unknown[0], SOURCE_KEYS)}')
        if isinstance(data, str) and data in entries() and not Path(data).is_file():
            name, data = (name, entries()[data].path) if name else (data, None)
        source = source_with(name, data, sql, checked_keys(options))
        with self._writing() as tx:
            loaded = load_dataset(tx, source, refresh=True)
            dataset = stored_dataset(tx.db, loaded.name, loaded.checksum)
        refresh_catalog(self._store)
        return dataset

    def datasets(self) -> list[Row]:
        """Each loaded version of a dataset, then the catalog's that are not loaded."""
        from irwh.load.catalog import list_datasets

        with self._reading().open() as session:
            return list_datasets(session.db)

    def sample(self, name: str, n_rows: int = 3) -> tuple[Dataset, list[Row]]:
        """A dataset and its first problems. One from the catalog is read, and not stored."""
        from irwh.load.catalog import sample_rows
        from irwh.load.dataset import load_dataset
        from irwh.load.source import Source

        with self._reading().open() as tx:
            dataset = load_dataset(tx, Source(name))
            return dataset, sample_rows(tx.db, dataset.checksum, n_rows)

    def export(self, folder: PathLike, views: bool = True) -> dict[str, int]:
        """Write the tables, and by default the views, as Parquet. Gives their row counts."""
        from irwh.exchange.export import check_destination, table_queries, write_export

        destination = check_destination(Path(folder).expanduser(), self.path)
        with open_graded(self._reading()) as session:
            # With the folder forgotten, every run would be exported, and perhaps then shared.
            query = "select count(*) from runs where ? in (run_id, experiment_name, study)"
            if not destination.exists() and value(session.db, query, [str(folder)]):
                raise InputError(
                    f'"{folder}" is a run or a study. The folder comes first: irwh export DIR '
                    f"{folder}. To export every run to a folder of that name, make it first."
                )
            return write_export(session.db, destination, table_queries(session.db, views))

    def import_from(self, *paths: PathLike) -> Imported:
        """Merge in warehouses, exports or the original tool's result folders: all, or none."""
        from irwh.exchange.imports import import_paths

        imported = import_paths(self._store, [Path(path).expanduser() for path in paths])
        refresh_catalog(self._store)
        return imported

    def read_batches(self, *paths: PathLike) -> BatchRead:
        """Store the answers in a batch engine's output files, or in folders of them."""
        from irwh.fetch.batch.results import read_batch

        self._reading().require_writable()
        result = read_batch(self._store, [Path(path).expanduser() for path in paths])
        refresh_catalog(self._store)
        return result

    def label(self, labels: Mapping[str, bool]) -> Labelled:
        """Store a person's verdicts, by the `id` of each `Case`: all, or none."""
        return store_labels(self._reading(), labels)

    def read_labels(self, file: PathLike) -> Labelled:
        """Store the labels in a sheet that `Study.save_review` wrote."""
        from irwh.report.sheets import read_sheet

        sheet = read_sheet(Path(file).expanduser())
        return replace(self.label(sheet.labels), n_blank=sheet.n_blank)

    def verify(self) -> Verification:
        """Recheck the files, hashes and keys, and recompute a bundle's findings."""
        from irwh.exchange.verify import verify

        self._require_existing(is_needed=True)
        found = verify(self._store)
        if not found.damage:
            refresh_catalog(self._store)
        return found

    def drop_damaged(self) -> list[str]:
        """Set damaged files aside, and go on without their rows. Gives a sentence for each."""
        from irwh.exchange.verify import drop_damaged

        self._require_existing(is_needed=True)
        dropped = drop_damaged(self._store)
        refresh_catalog(self._store)
        return dropped

    @contextmanager
    def _writing(self) -> Iterator[Session]:
        """A session that is committed, to a new warehouse if need be, unless the block raises."""
        self._store.require_writable()
        with self._store.open() as tx:
            yield tx
            self._store.create()
            tx.commit()

    def _reading(self) -> Store:
        self._require_existing(is_needed=self._is_named)
        refresh_catalog(self._store)
        return self._store

    def _require_existing(self, is_needed: bool) -> None:
        """An empty folder, or the default one with just its README, reads as an empty warehouse."""
        if is_needed and not is_warehouse(self.path):
            is_empty = self.path.is_dir() and {each.name for each in self.path.iterdir()} <= {
                "README.md"
            }
            if not is_empty:
                raise InputError(f"There is no warehouse at {self.path}. Check --warehouse.")

    def _planned_runs(self, tx: Session, config: ConfigSource) -> list[Run]:
        from irwh.api.planning import draft_runs

        stored = set(value(tx.db, "select list(run_id) from runs") or ())
        runs = draft_runs(tx, config, {})
        if not stored.issuperset(run.run_id for run in runs):
            raise InputError(
                f'The config "{config}", as it stands, has not been run or planned in '
                f"{self.path}. Use irwh plan, or name a run that irwh status lists."
            )
        return runs
