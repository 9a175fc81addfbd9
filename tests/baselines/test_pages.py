"""The measuring scripts run for minutes, so a table that has moved would be found only then."""

import re

from baselines import pages


def test_every_script_rewrites_a_table_that_its_page_has():
    scripts = "".join(path.read_text("utf-8") for path in pages.ROOT.glob("baselines/*.py"))
    tables = set(re.findall(r'(\w+_PAGE), "([^"]+)"', scripts))
    assert len(tables) > 5
    for page, name in tables:
        assert pages.table_rows(getattr(pages, page), name)
