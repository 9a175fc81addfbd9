"""The site's configuration. To build it, from the repository's root:

sphinx-build -W -c docs . site
"""

import re
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from gopoo_env import __version__  # noqa: E402

project, release = "gopoo-env", __version__
extensions = ["myst_parser", "sphinx_external_toc", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

# The source folder is the repository's root, so that the pages' relative links work unchanged.
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**.md"]
include_patterns += ["baselines/*.md", "training/*.md"]
exclude_patterns = [".*", "runs", "site"]
external_toc_path = "docs/navigation.yml"
myst_enable_extensions = ["html_image"]
myst_heading_anchors = 4
smartquotes_action = "D"  # dashes only: quoted values must stay fit to paste

default_role = "literal"  # backticks in a docstring mean what they do in Markdown
add_module_names = False  # most classes live in modules that are not public
autodoc_mock_imports = ["ray", "pyspiel", "open_spiel", "onnx", "onnxruntime"]
autodoc_mock_imports += ["gopoo_env.openspiel.game"]  # it needs the real pyspiel to be imported
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented"
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_copy_source = html_show_copyright = html_domain_indices = False

LEXERS = {".py": "python", ".toml": "toml"}  # a link to any other file downloads it


def link_in_docstring(
    app: Sphinx, kind: str, name: str, value: object, options: object, lines: list[str]
) -> None:
    """Makes links of the pages and the classes that a docstring names in backticks."""
    text = re.sub(r"`(docs/[\w/-]+)\.md`", r":doc:`/\1`", "\n".join(lines))
    lines[:] = re.sub(r"(?<![:`\w])`([A-Z]\w+)`", r":py:class:`.\1`", text).split("\n")


def shorten_defaults(
    app: Sphinx, kind: str, name: str, value: object, options: object, signature: str, returns: str
) -> tuple[str, str] | None:
    """These two defaults have a long `repr`."""
    if kind != "function":
        return None
    signature = re.sub(r"=Settings\(.*?\)", "=Settings()", signature)
    return re.sub(r"<built-in method random .*?>", "random.random", signature), returns


def has_source_page(path: Path) -> bool:
    is_folder = path.is_dir() and not path.name.startswith((".", "__"))
    return is_folder or (path.is_file() and path.suffix in LEXERS)


def source_page(path: Path) -> str:
    return f"source/{path.relative_to(ROOT).as_posix()}"


def link_to_sources(app: Sphinx, doctree: nodes.document) -> None:
    """Points each link to a source file or a folder at a page that shows it."""
    page, kinds = app.env.docname, (addnodes.download_reference, addnodes.pending_xref)
    for link in [*doctree.findall(lambda node: isinstance(node, kinds))]:
        path = ((ROOT / page).parent / link["reftarget"]).resolve()
        if link.get("reftype") == "myst" and has_source_page(path):
            app.env.metadata[page].setdefault("sources", []).append(path)
            address = app.builder.get_relative_uri(page, source_page(path))
            link.replace_self(nodes.reference("", "", *link.children, refuri=address))


def source_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    waiting = {path for meta in app.env.metadata.values() for path in meta.get("sources", ())}
    while waiting:
        page = source_page(path := waiting.pop())
        if path.is_dir():
            waiting.update(inside := sorted(filter(has_source_page, path.iterdir())))
            addresses = [app.builder.get_relative_uri(page, source_page(each)) for each in inside]
            items = map('<li><a href="{}">{.name}</a></li>'.format, addresses, inside)
            body = f"<ul>{''.join(items)}</ul>"
        else:
            code = path.read_text(encoding="utf-8")
            body = app.builder.highlighter.highlight_block(code, LEXERS[path.suffix])
        title = escape(path.relative_to(ROOT).as_posix())
        yield page, {"title": title, "body": f"<h1>{title}</h1>{body}"}, "page.html"


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-docstring", link_in_docstring, priority=600)  # after Napoleon
    app.connect("autodoc-process-signature", shorten_defaults)
    app.connect("doctree-read", link_to_sources, priority=400)  # before downloads are collected
    app.connect("html-collect-pages", source_pages)
