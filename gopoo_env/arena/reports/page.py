"""A ladder's results as one HTML page, which needs no script and no other file."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files
from typing import Any

from gopoo_env.arena.reports import wording
from gopoo_env.arena.reports.wording import Figures

METHOD = (
    "In a match one agent sits among copies of another, and plays each deal from every seat. All "
    "matches at a table use the same deals. A shared victory is a win; a truncated game is not. "
    "Par is what an equal player wins.",
    "Small figures are 95% intervals, taken over deals. A lead is the difference between two "
    "agents' win rates against the panel, paired by deal, in points. It is called real where its "
    "interval leaves out zero; among many equal pairs, one in twenty will look real by chance.",
    "Ratings are a Bradley-Terry fit to all of a table's matches, on the Elo scale: 400 points "
    "are odds of ten to one. They depend on who else was entered, and cannot show that A beats B "
    "beats C beats A. The heat map can.",
)


class Markup(str):
    """HTML that `tag` made. Any other text is escaped when it is put in a tag."""


def tag(name: str, *children: Any, **attributes: str) -> Markup:
    """`name` may carry classes, as in "td.number". A child is text, markup, or many of those."""
    name, *classes = name.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    listed = "".join(f' {key}="{escape(value)}"' for key, value in attributes.items())
    line_end = "\n" if name in ("tr", "section") else ""
    return Markup(f"<{name}{listed}>{_joined(children)}</{name}>{line_end}")


def _joined(child: Any) -> str:
    if isinstance(child, str):
        return child if isinstance(child, Markup) else escape(child)
    return "".join(map(_joined, child))


def page(results: Figures) -> str:
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    tables, title = results["tables"], wording.benchmark_title(results)
    games = sum(match["games"] for table in tables for match in table["matches"])
    versions = ", ".join(f"{name} {value[:12]}" for name, value in results["versions"].items())
    body = tag(
        "body",
        tag(
            "header",
            tag("p.kicker", "gopoo-env"),
            tag("h1", "The ladder"),
            tag("p.summary", f"{title} ({games:,} games in all). {wording.aliases(results)}"),
        ),
        tag("nav", (tag("a", wording.table_title(t), href=f"#{_id(t)}") for t in tables)),
        tag(
            "main",
            (
                tag("p.trouble", tag("b", agent), f" is left out of {where}: ", tag("code", error))
                for agent, where, error in wording.troubles(results)
            ),
            (tag("p.trouble", note) for note in results["notes"]),
            _overview(tables) if len(tables) > 1 else "",
            map(_section, tables),
            tag("section", tag("h2", "How to read this"), (tag("p", text) for text in METHOD)),
        ),
        tag("footer", f"Report format {results['format']}. Versions: {versions}."),
    )
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
        f"{tag('title', title)}\n<style>\n{style}</style></head>\n{body}</html>\n"
    )


def _id(table: Figures) -> str:
    return f"{table['game']}-{table['num_players']}"


def _overview(tables: list[Figures]) -> Markup:
    columns = [{row["agent"]: row for row in table["standings"]} for table in tables]
    panel = {name for table in tables for name in table["panel"]}

    def edge_over_par(name: str) -> float:
        pairs = zip(columns, tables, strict=True)
        edges = [rows[name]["win_rate"] - table["par"] for rows, table in pairs if name in rows]
        return sum(edges) / len(edges)

    names = dict.fromkeys(name for rows in columns for name in rows)
    headings = (
        (table["title"], tag("small", f"{table['num_players']} players, par {table['par']:.1%}"))
        for table in tables
    )
    rows = (
        [
            _name(name, panel),
            *(
                _heat(rows[name], table["par"]) if name in rows else tag("td")
                for rows, table in zip(columns, tables, strict=True)
            ),
        ]
        for name in sorted(names, key=edge_over_par, reverse=True)
    )
    caption = "Win rate against the whole panel. Green is above par, and orange below."
    return tag("section", tag("h2", "At a glance"), _grid("heat", ["", *headings], rows, caption))


def _section(table: Figures) -> Markup:
    return tag(
        "section",
        tag("h2", wording.table_title(table), tag("small", f"par {table['par']:.1%}")),
        _standings(table),
        tag("h3", "Head to head"),
        _heat_map(table),
        tag(
            "div.pair",
            tag("div", tag("h3", "Seat advantage"), _seats(table)),
            tag("div", tag("h3", "How each plays"), _habits(table)),
        ),
        tag("details", tag("summary", "Every pair compared"), _comparisons(table)),
        id=_id(table),
    )


def _standings(table: Figures) -> Markup:
    leads, standings = wording.leads_over_next(table), table["standings"]
    rows = (
        [
            _name(row["agent"], table["panel"]),
            _figure(*wording.win_rate(row)),
            _bar(row, table["par"]),
            _figure(*wording.rating(row)),
            *(_lead(leads[row["agent"]]) if row["agent"] in leads else [tag("td")] * 2),
            *(_count(row[key]) for key in ("truncated", "illegal")),
        ]
        for row in standings
    )
    headings = ["", "Win rate", "", "Rating", "Lead over next", "", "Truncated", "Forfeited"]
    caption = (
        f"{standings[0]['games']:,} games each against the panel ({', '.join(table['panel'])}). "
        f"The dashed line is par. {wording.unreadable_replies(table)}"
    )
    return _grid("standings", headings, rows, caption)


def _heat_map(table: Figures) -> Markup:
    names = [row["agent"] for row in table["standings"]]
    matches = {(match["agent"], match["against"]): match for match in table["matches"]}
    rows = (
        [_name(name, table["panel"]), *(_heat(matches[name, them], table["par"]) for them in names)]
        for name in names
    )
    caption = (
        "What the row's agent wins at a table of the column's, "
        f"in {table['matches'][0]['games']:,} games."
    )
    return _grid("heat", ["", *names], rows, caption)


def _seats(table: Figures) -> Markup:
    standings = table["standings"]
    rows = (
        [_name(row["agent"], table["panel"]), *(_heat(seat, table["par"]) for seat in row["seats"])]
        for row in standings
    )
    headings = ["", *(f"Seat {seat}" for seat in range(table["num_players"]))]
    caption = f"Win rate among copies of itself, in {standings[0]['seats'][0]['games']:,} games."
    return _grid("heat", headings, rows, caption)


def _habits(table: Figures) -> Markup:
    standings = table["standings"]
    most = {name: max(row["habits"][name] for row in standings) for name in standings[0]["habits"]}
    rows = (
        [
            _name(row["agent"], table["panel"]),
            *(
                tag("td", f"{mean:.1f}", style=f"--share:{mean / (most[name] or 1):.0%}")
                for name, mean in row["habits"].items()
            ),
        ]
        for row in standings
    )
    headings = ["", *map(str.capitalize, most)]
    return _grid("habits", headings, rows, "Means for a game against the panel.")


def _comparisons(table: Figures) -> Markup:
    rows = (
        [*(_name(row[side], table["panel"]) for side in ("first", "second")), *_lead(row)]
        for row in table["comparisons"]
    )
    return _grid("pairs", ["", "", "Lead", ""], rows, "The first's lead over the second.")


def _grid(kind: str, headings: list[Any], rows: Iterable[list[Markup]], caption: str) -> Markup:
    head = tag("thead", tag("tr", (tag("th", heading, scope="col") for heading in headings)))
    table = tag(f"table.{kind}", head, tag("tbody", (tag("tr", row) for row in rows)))
    return tag("figure", tag("div.scroll", table), tag("figcaption", caption))


def _name(name: str, panel: Iterable[str]) -> Markup:
    return tag("th" if name in panel else "th.entrant", tag("bdi", name), scope="row")


def _figure(figure: str, interval: str) -> Markup:
    return tag("td", figure, tag("small", interval))


def _count(count: int) -> Markup:
    return tag("td.warning" if count else "td.faint", f"{count:,}")


def _lead(comparison: Figures) -> list[Markup]:
    badge = tag("span.real" if comparison["real"] else "span", wording.verdict(comparison))
    return [_figure(*wording.lead(comparison)), tag("td.verdict", badge)]


def _bar(row: Figures, par: float) -> Markup:
    low, high = row["win_rate_ci"]
    style = f"--rate:{row['win_rate']:.2%};--low:{low:.2%};--high:{high:.2%};--par:{par:.2%}"
    return tag("td.bar", tag("div", tag("b"), tag("i"), style=style))


def _heat(row: Figures, par: float) -> Markup:
    """Full colour is a win rate of 0% or 100%, whatever par is."""
    edge = row["win_rate"] - par
    side, share = ("above", edge / (1 - par)) if edge > 0 else ("below", -edge / par)
    figure, interval = wording.win_rate(row)
    return tag(f"td.{side}", figure, tag("small", interval), style=f"--share:{share:.0%}")
