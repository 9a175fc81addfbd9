"""Keeps the generated parts of the Markdown pages in step with what generates them."""

from collections.abc import Sequence
from pathlib import Path

from gopoo_env._files import write_atomically
from gopoo_env.arena.best_response.match import ExactResponse
from gopoo_env.arena.results import Report

ROOT = Path(__file__).parents[1]
RESULTS_PAGE = ROOT / "baselines/README.md"
VALIDATION_PAGE = ROOT / "baselines/validation.md"


def markdown_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def win_rate(report: Report | ExactResponse) -> str:
    low, high = report.win_rate_ci
    return f"{report.win_rate:.1%} ({100 * low:.1f}–{100 * high:.1f})"


def split_at_markers(page: Path, name: str) -> tuple[str, str, str]:
    """The text up to `<!-- begin NAME -->`, what is generated, and `<!-- end NAME -->` onwards."""
    begin, end = f"<!-- begin {name} -->\n", f"<!-- end {name} -->\n"
    before, _, rest = page.read_text(encoding="utf-8").partition(begin)
    generated, found, after = rest.partition(end)
    if not found:
        raise SystemExit(f"{page} needs the lines {begin.strip()} and {end.strip()}")
    return before + begin, generated, end + after


def table_rows(page: Path, name: str) -> list[list[str]]:
    """The cells of a generated `markdown_table`, without its headings."""
    lines = split_at_markers(page, name)[1].splitlines()[2:]
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]


def rewrite_between_markers(page: Path, name: str, text: str) -> None:
    before, _, after = split_at_markers(page, name)
    write_atomically(page, before + text.rstrip("\n") + "\n" + after)


def rewrite_row(page: Path, name: str, headings: Sequence[str], row: list[str], key: int) -> None:
    """Prints a row, and puts it in place of the one with the same first `key` cells, if any."""
    print(*row, sep=" | ", flush=True)
    rows = {tuple(kept[:key]): kept for kept in [*table_rows(page, name), row]}
    order = sorted(rows, key=lambda cells: [(len(cell), cell) for cell in cells])  # 32 before 256
    rewrite_between_markers(page, name, markdown_table(headings, [rows[cells] for cells in order]))
