"""Runs the docs' code blocks, as `support/doc_pages.py` describes, and the docstrings' examples.

Each page has a process and a temporary folder of its own. A page skips at the first block whose
extra is missing, and a step of CI then has to run it: `pytest tests/test_docs.py -k NAME.md`.
"""

import doctest
import importlib
import re
from contextlib import nullcontext
from pathlib import Path

import pytest

import gopoo_env
from baselines import layouts
from baselines.pages import split_at_markers
from tests.support.doc_pages import MISSING
from tests.support.processes import ROOT, python

SHORTENED = {
    "README.md": {"2_000_000": "8192"},
    "docs/tutorials/sb3.md": {"2_000_000": "8192", r"(games[= ])2000?": r"\g<1>10"},
    "docs/tutorials/own-agent.md": {
        "--out ladder": "--out ladder --games 6 --workers 0",
        r"(?s)Standard ladder.*Truncated games: .*?\n": "Custom ladder: ... mine:patient ...",
    },
    "docs/tutorials/comparing.md": {
        "3_000_000": "8000\ntables = 32\nthreads = 2\neval_against = []",
        "0,1,2,3,4": "0,1 --games 2",
        "--games 1000": "--games 6",
        r"    seed [234].*\n": "",
        "The difference is real.*": "...",
    },
}


def run_page(page, folder, shortened=None):
    command = "-m", "tests.support.doc_pages", str(page), repr(shortened or {})
    output, _ = python(*command, cwd=folder, PYTHONPATH=str(ROOT), MPLBACKEND="Agg")
    if MISSING in output:
        pytest.skip(f"needs {output.rpartition(MISSING)[2].split()[0]}: not installed")


def has_examples(page):
    return page.parent.name == "tutorials" or "```python" in page.read_text(encoding="utf-8")


PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("baselines/*.md")]
PAGES += ROOT.glob("training/**/*.md")
PACKAGE = Path(gopoo_env.__file__).parent
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize(
    "page", sorted({str(page.relative_to(ROOT)) for page in PAGES if has_examples(page)})
)
def test_a_pages_examples_run(page, tmp_path):
    run_page(ROOT / page, tmp_path, SHORTENED.get(page))


def test_the_runner_reports_a_broken_example_with_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nn = 0\n```\n```py\nno code\n```\n  ```python\n  1 / n\n  ```\n")
    with pytest.raises(AssertionError, match=r'(?s)page.md", line 8.*ZeroDivisionError'):
        run_page(page, tmp_path)


@pytest.mark.parametrize(
    ("shown", "shortened", "is_right"),
    [
        ("n 12", {}, True),
        ("n 13", {}, False),
        ("n 13", {"12": "2"}, True),
        ("m 12", {"12": "2"}, False),
    ],
)
def test_the_runner_compares_a_tutorials_output(shown, shortened, is_right, tmp_path):
    page = tmp_path / "tutorials/page.md"
    page.parent.mkdir()
    page.write_text(f"```sh\necho n 12\n```\n\n```text\n{shown}\n```\n")
    with nullcontext() if is_right else pytest.raises(AssertionError, match="something else"):
        run_page(page, tmp_path, shortened)


@pytest.mark.parametrize("module", MODULES_WITH_EXAMPLES)
def test_a_modules_docstring_examples_hold(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(importlib.import_module(module))
    assert attempted and not failed


@pytest.mark.parametrize(("page", "marker", "text"), [*layouts.tables()], ids=lambda _: "")
def test_the_generated_tables_match_the_code(page, marker, text):
    assert split_at_markers(page, marker)[1] == text, "run python -m baselines.layouts"


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken
