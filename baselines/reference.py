"""Rewrites the reference pages of the commands and the training settings, from the code.

python -m baselines.reference
"""

import dataclasses
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_type_hints

import griffe
import typer

from baselines.pages import ROOT, markdown_table, rewrite_between_markers
from gopoo_env.cli import app
from gopoo_env.training import Settings

REFERENCE = ROOT / "docs/reference"
PLACEHOLDERS = {"int": "N", "float": "NUMBER", "Path": "PATH"}


def commands() -> dict[str, Any]:
    """Each command of Typer's, by how it is typed."""
    group: Any = typer.main.get_command(app)
    return {"gopoo": group} | {f"gopoo {name}": each for name, each in group.commands.items()}


def command_section(name: str, command: Any) -> str:
    needed = [p for p in command.params if p.required or p.param_type_name == "argument"]
    types = get_type_hints(command.callback)
    spelled = {p.name: _spelled(p, str(types[p.name])) for p in command.params}
    usage = [spelled[p.name] if p.required else f"[{spelled[p.name]}]" for p in needed]
    usage += ["[FLAGS]", *(["COMMAND"] if hasattr(command, "commands") else [])]
    rows = [[f"`{spelled[each.name]}`", _meaning(each)] for each in command.params]
    table = markdown_table(["Argument or flag", "Meaning"], rows)
    return (
        f"## {name}\n\n{_marked(command.help)}\n\n```text\n{name} {' '.join(usage)}\n```\n\n{table}"
    )


def _spelled(parameter: Any, annotation: str) -> str:
    if parameter.param_type_name == "argument":
        return parameter.name.upper() + "..." * (parameter.nargs == -1)
    by_type = (word for kind, word in PLACEHOLDERS.items() if kind in annotation)
    value = parameter.metavar or next(by_type, "TEXT")
    return ", ".join(parameter.opts) + ("" if parameter.is_flag else f" {value}")


def _meaning(parameter: Any) -> str:
    sentences = [_marked(parameter.help or "")]
    if parameter.required:
        sentences.append("Required.")
    elif parameter.default is not None and parameter.default is not False:
        sentences.append(f"Default: {parameter.default}.")
    return " ".join(sentences)


def _marked(help_text: str) -> str:
    """With flags, NAME=VALUE and module:attribute as code."""
    return re.sub(r"--[a-z-]+|[\w.]+[=:]\w+(\.\w+)?", r"`\g<0>`", help_text)


def setting_sections() -> Iterator[str]:
    # Python discards the docstrings of attributes, so they are read from the source.
    source = ROOT / "gopoo_env/training/settings.py"
    written = griffe.visit("settings", source, source.read_text(encoding="utf-8"))["Settings"]
    for field in dataclasses.fields(Settings):
        default = field.default_factory() if callable(field.default_factory) else field.default
        facts = ["Default: not set." if default is None else f"Default: `{json.dumps(default)}`."]
        if accepted := _accepted(field.name):
            facts.append(f"It must be {accepted}.")
        docstring = written[field.name].docstring
        yield f"## {field.name}\n\n{docstring.value if docstring else ''}\n\n{' '.join(facts)}\n"


def _accepted(name: str) -> str | None:
    """What the error for a wrong value says is accepted. `against` takes any object."""
    for wrong in (object(), [None] * 99):
        try:
            Settings.from_dict({name: wrong})
        except (TypeError, ValueError) as error:
            accepted = str(error).partition(" must be ")[2].rpartition(", not ")[0]
            return re.sub(r"'(\w+)'", r'"\1"', accepted).replace("True or False", "true or false")
    return None


def tables() -> Iterator[tuple[Path, str, str]]:
    """Each page, with its marker and its generated text."""
    sections = (command_section(name, command) for name, command in commands().items())
    yield REFERENCE / "commands.md", "commands", "\n".join(sections)
    yield REFERENCE / "settings.md", "settings", "\n".join(setting_sections())


if __name__ == "__main__":
    for table in tables():
        rewrite_between_markers(*table)
