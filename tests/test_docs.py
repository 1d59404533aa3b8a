"""The docs' commands, configs, queries and links work as they stand."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from command import REPO, irwh

import irwh as library
from irwh.cli.app import app
from irwh.config.flags import describe_keys
from irwh.store.views import compute_once

PAGES = [
    REPO / "README.md",
    *sorted(REPO.glob("[a-z]*/**/README.md")),
    *sorted(REPO.glob("docs/*.md")),
]
PAGES = [
    page for page in PAGES if not any(part.startswith(".") for part in page.relative_to(REPO).parts)
]


def blocks(language, pages=PAGES):
    fenced = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [block for page in pages for block in fenced.findall(page.read_text(encoding="utf-8"))]


def test_every_sql_example_runs(after_smoke):
    examples = blocks("sql")
    assert len(examples) > 10
    with library.connect() as db:
        compute_once(db, "item_differences", "outcome_contrasts")
        for example in examples:
            # No example may rest on what an earlier one made.
            db.begin()
            assert db.execute(example).description, example
            db.rollback()


def test_the_python_example_runs():
    [example] = blocks("python", [REPO / "docs/python.md"])
    names = {}
    exec(example, names)
    assert names["summary"]["accuracy"].to_list() == [1, 1, 1]


def test_every_example_config_plans():
    for number, example in enumerate(blocks("yaml", [REPO / "docs/configs.md"])):
        Path(f"{number}.yaml").write_text(example)
        assert "unfinished" in irwh("plan", "--config", number).stdout


def test_the_readmes_offline_commands_run_and_print_its_dashboard():
    shutil.copytree(REPO / "studies", "studies")
    readme = [REPO / "README.md"]
    lines = [line for block in blocks("sh", readme) for line in block.splitlines()]
    commands = [shlex.split(line, comments=True) for line in lines]
    offline = [
        words[1:]
        for words in commands
        if words[0] in ("irwh", "./insights-repetition")
        and ("--dry-run" in words or "--model" not in words)
    ]
    printed = "".join(irwh(*words).stdout for words in offline)
    [dashboard] = blocks("text", readme)
    assert all(part in printed for part in dashboard.split("[...]\n"))


def test_every_key_and_command_is_documented():
    configs = (REPO / "docs/configs.md").read_text(encoding="utf-8")
    for key, (default, meaning) in describe_keys().items():
        assert f"| `{key}` | {default and f'`{default}`'} | {meaning} |" in configs
    readme = (REPO / "README.md").read_text(encoding="utf-8")
    for command in app.registered_commands:
        assert f"`{command.name or command.callback.__name__}" in readme


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPO)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
