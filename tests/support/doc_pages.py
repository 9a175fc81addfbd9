"""Runs the code blocks of a Markdown page, in order: `python -m tests.support.doc_pages PAGE`.

- The ```python blocks share one namespace. A fragment that cannot run is fenced as ```py.
- A block whose first line is a comment with a file's name, such as `# mine.py`, is saved there.
- In a tutorial the ```sh blocks run too, apart from the lines that install.
- A ```text block straight after a block is what that must print. `...` stands for anything.
"""

import ast
import contextlib
import doctest
import io
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

BLOCK = re.compile(
    r"^( *)```(?P<language>\w+) *\n(?P<code>.*?)^\1```\n(?:\n```text\n(?P<output>.*?)^```)?",
    re.MULTILINE | re.DOTALL,
)
FILE_NAME = re.compile(r"# (\w+\.(?:py|toml))\n")
INSTALLS = re.compile(r"^(pip install|python -m venv) .*", re.MULTILINE)
MISSING = "missing module: "


def run_page(page, shortened):
    """`shortened` replaces patterns, to make a long job quick. Later figures are not compared."""
    text, namespace, is_exact = page.read_text(encoding="utf-8"), {}, True
    assert all(re.search(old, text) for old in shortened), "the page has changed"
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start("code"))
        code, expected = textwrap.dedent(block["code"]), block["output"] or ""
        for old, new in shortened.items():
            is_exact &= not re.search(old, code)
            code, expected = re.sub(old, new, code), re.sub(old, new, expected)
        if named := FILE_NAME.match(code):
            Path(named[1]).write_text(code, encoding="utf-8")
            continue
        if block["language"] == "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile("\n" * line + code, page, "exec"), namespace)
            output = printed.getvalue()
        elif block["language"] == "sh" and page.parent.name == "tutorials":
            output = run_shell(INSTALLS.sub("", code))
        else:
            continue
        is_right = not expected or matches(expected, output, is_exact)
        assert is_right, f"{page}, line {line + 1}, printed something else:\n{output}"


def run_shell(code):
    script = f'gopoo() {{ "{sys.executable}" -m gopoo_env "$@"; }}\n{code}'
    settings = {"input": "q\n", "text": True, "env": os.environ | {"COLUMNS": "80"}}
    return subprocess.check_output(["bash", "-ec", script], **settings)


def matches(expected, output, is_exact):
    if not is_exact:
        expected, output = (re.sub(r"[-+]?\d[\d,.]*", "0", text) for text in (expected, output))
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(expected, output, flags)


if __name__ == "__main__":
    try:
        run_page(Path(sys.argv[1]), ast.literal_eval(sys.argv[2]))
    except ImportError as error:
        cause = error if isinstance(error, ModuleNotFoundError) else error.__cause__
        if not isinstance(cause, ModuleNotFoundError) or str(cause.name).startswith("gopoo_env"):
            raise
        print(f"\n{MISSING}{cause.name}")
