"""Imports point one way and make no cycle, and no test imports another."""

import ast
import graphlib

import pytest

from tests.support.processes import ROOT

# A part of the package may import from those on earlier lines, and from those before it on its own.
LAYERS = [
    ["_version", "_checks", "_extras", "_files", "_imports", "_console"],
    ["engine"],
    ["games"],
    ["render", "agents"],
    ["envs", "parallel"],
    ["_registry", "gopoo_v0", "poopyhead_v0", "sb3", "rllib", "openspiel", "onnx"],
    ["show", "arena"],
    ["training", "web"],
    ["cli", "__main__"],
]
RANK = {part: rank for rank, part in enumerate(part for layer in LAYERS for part in layer)}


def modules_in(folder):
    paths = {path: path.relative_to(ROOT).with_suffix("") for path in (ROOT / folder).rglob("*.py")}
    return {".".join(name.parts).removesuffix(".__init__"): path for path, name in paths.items()}


def imports_of(source, known, with_types=True):
    """The modules of `known` that it imports, inside functions too."""
    found, nodes = set(), [ast.parse(source)]
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute here"
            inner = [f"{node.module}.{alias.name}" for alias in node.names]
            found |= {name if name in known else node.module for name in inner}
        elif with_types or not (
            isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test)
        ):
            nodes += ast.iter_child_nodes(node)
    return found & known.keys()


def graph_of(modules, with_types):
    return {
        name: imports_of(path.read_text(encoding="utf-8"), modules, with_types) - {name}
        for name, path in modules.items()
    }


def test_imports_point_one_way():
    graph = graph_of(modules_in("gopoo_env"), with_types=True)
    del graph["gopoo_env"]  # it only names the others, lazily

    def rank(module):
        return RANK[module.split(".")[1]] if "." in module else len(RANK)

    assert [(a, b) for a, imported in graph.items() for b in imported if rank(b) > rank(a)] == []


def test_there_is_no_cycle():
    graph = graph_of(modules_in("gopoo_env"), with_types=False)
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph)


def test_a_cycle_through_a_function_would_be_found():
    sources = {"a": "import b", "b": "def f():\n    from a import g"}
    graph = {name: imports_of(source, sources, False) for name, source in sources.items()}
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(graph).prepare()


def test_no_test_imports_another():
    graph = graph_of(modules_in("tests"), with_types=True)
    assert [(a, b) for a, imported in graph.items() for b in imported if ".test_" in b] == []
