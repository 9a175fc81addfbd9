"""What import-linter's contracts in pyproject.toml cannot say."""

import graphlib

import grimp

from tests.support.processes import ROOT


def test_there_is_no_cycle():
    graph = grimp.build_graph("gopoo_env", exclude_type_checking_imports=True, cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 100


def test_no_test_imports_another(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    graph = grimp.build_graph("tests", cache_dir=None)
    tests = [name for name in graph.modules if ".test_" in name]
    assert tests and not any(map(graph.find_modules_that_directly_import, tests))
