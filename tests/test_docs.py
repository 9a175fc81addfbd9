"""Runs every ```python block of the docs, and the examples in the package's docstrings.

A page's blocks run in order, in one namespace, in a process and a temporary folder of their own.
A fragment that cannot run is fenced as ```py. A page skips at the first block whose extra is
missing, and a step of CI then has to run it: `pytest tests/test_docs.py -k NAME.md`.
"""

import doctest
import importlib
import re
import sys
import textwrap
from pathlib import Path

import pytest

import gopoo_env
from baselines import layouts
from baselines.pages import split_at_markers
from tests.support.processes import ROOT, finish, start

BLOCK = re.compile(r"^( *)```python *\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
MISSING = "missing module: "
RUNNER = f"""
import ast, sys
try:
    for block in ast.literal_eval(open(sys.argv[2], encoding="utf-8").read()):
        exec(compile(block, sys.argv[1], "exec"))
except ImportError as error:
    cause = error if isinstance(error, ModuleNotFoundError) else error.__cause__
    if not isinstance(cause, ModuleNotFoundError) or str(cause.name).startswith("gopoo_env"):
        raise
    print("\\n{MISSING}" + str(cause.name))
"""


def blocks_of(page):
    """Each block, padded so that a traceback gives the page's own line numbers."""
    text = page.read_text(encoding="utf-8")
    return [
        "\n" * text.count("\n", 0, found.start(2)) + textwrap.dedent(found[2])
        for found in BLOCK.finditer(text)
    ]


def run_page(page, folder):
    (folder / ".blocks").write_text(repr(blocks_of(page)), encoding="utf-8")
    command = sys.executable, "-c", RUNNER, str(page), ".blocks"
    output, _ = finish(start(*command, cwd=folder, PYTHONPATH=str(ROOT), MPLBACKEND="Agg"))
    if MISSING in output:
        pytest.skip(f"needs {output.rpartition(MISSING)[2].split()[0]}: not installed")


PAGES = [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("*/README.md")]
PACKAGE = Path(gopoo_env.__file__).parent
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize(
    "page", sorted({str(page.relative_to(ROOT)) for page in PAGES if blocks_of(page)})
)
def test_a_pages_examples_run(page, tmp_path):
    run_page(ROOT / page, tmp_path)


def test_the_runner_reports_a_broken_example_with_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nn = 0\n```\n```py\nno code\n```\n  ```python\n  1 / n\n  ```\n")
    with pytest.raises(AssertionError, match=r'(?s)page.md", line 8.*ZeroDivisionError'):
        run_page(page, tmp_path)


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
