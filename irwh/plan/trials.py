"""Expanding a run's items and conditions into `trials` and `prompts`, in bounded batches."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from irwh.config.recipes import Condition
from irwh.errors import InputError
from irwh.plan.items import Item, as_json
from irwh.plan.runs import Run
from irwh.resources import sql_file
from irwh.store.db import Connection
from irwh.store.transaction import Transaction

MAX_PROMPT_CHARS = 4_000_000
MAX_TRIALS = 20_000_000
BATCH_CHARS = 50_000_000
AHEAD = 2
# Common words that are one token each, and that say nothing about any problem.
_FILLER = (
    "the day was calm and the sky was clear as the old road ran past the green hills down to "
    "the sea where"
)


def add_trials(
    tx: Transaction, run: Run, checksum: str, items: list[Item], conditions: Sequence[Condition]
) -> None:
    db, config = tx.db, run.config
    if (n_trials := len(items) * len(conditions) * config.repeats) > MAX_TRIALS:
        raise InputError(
            f"{len(items):,} items, {len(conditions)} conditions and repeats: {config.repeats} "
            f"make {n_trials:,} trials, past the limit of {MAX_TRIALS:,}. Lower sample_size or "
            "repeats."
        )
    tx.append_rows(
        "conditions",
        [{"run_id": run.run_id, "recipe": each.recipe, **vars(each)} for each in conditions],
    )
    used = [row for item in items for row in item.rows]
    # Small row groups let each batch skip the other items. Temp tables would hide from cursors.
    db.execute("attach ':memory:' as planning (row_group_size 2048)")
    db.execute(
        "create or replace table planning.layouts as from conditions where run_id = ?", [run.run_id]
    )
    db.execute(
        f"create or replace table planning.stimuli as {sql_file('plan/stimuli')}",
        {
            "checksum": checksum,
            "items": as_json(items),
            "first_row": min(used),
            "last_row": max(used),
            "has_pad": any("pad" in condition.parts for condition in conditions),
            "filler": _FILLER.split(),
        },
    )
    db.execute(
        "create or replace table planning.hashes "
        "(item_index bigint, k integer, prompt_hash varchar, prompt_chars bigint)"
    )
    for batch in _rendered(db, list(_batches(db))):
        db.execute(f"insert into planning.hashes select * exclude (prompt) from {batch}")
        tx.append("prompts", f"select prompt_hash, prompt from {batch}")
        db.execute(f"drop table {batch}")
    tx.append(
        "trials",
        sql_file("plan/trials"),
        {
            "run_id": run.run_id,
            "model_key": run.model_key,
            "checksum": checksum,
            "seed": config.seed,
            "sampling_seed": config.sampling_seed,
            "repeats": config.repeats,
        },
    )
    db.execute("detach planning")


def _rendered(db: Connection, ranges: list[tuple[int, int]]) -> Iterator[str]:
    """Tables of prompts, made a few ahead: DuckDB renders and hashes each on one thread."""

    def render(first: int, last: int) -> str:
        with db.cursor() as cursor:
            query = f"create table planning.batch_{first} as {sql_file('plan/render')}"
            cursor.execute(query, {"first": first, "last": last})
        return f"planning.batch_{first}"

    with ThreadPoolExecutor(AHEAD) as pool:
        started = deque(pool.submit(render, *each) for each in ranges[:AHEAD])
        for each in ranges[AHEAD:]:
            done = started.popleft().result()
            started.append(pool.submit(render, *each))
            yield done
        yield from (future.result() for future in started)


def _batches(db: Connection) -> Iterator[tuple[int, int]]:
    """Ranges of items whose prompts fit in memory together."""
    sizes = db.execute(sql_file("plan/sizes")).fetchall()
    first = n_chars = 0
    for index, (question_id, k, longest, total) in enumerate(sizes):
        if longest > MAX_PROMPT_CHARS:
            raise InputError(
                f'k_values: under k={k} the prompt for "{question_id}" has {longest:,} characters, '
                f"past the limit of {MAX_PROMPT_CHARS:,}. Use fewer copies, or leave the item out."
            )
        n_chars += total
        if n_chars >= BATCH_CHARS or index == len(sizes) - 1:
            yield first, index
            first, n_chars = index + 1, 0
