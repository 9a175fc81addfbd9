"""Every public name, flag and setting has an entry in the reference, and the entries are whole.

Griffe reads the package without importing it, so these tests need no optional library.
"""

import dataclasses
import re

import griffe
import pytest

import gopoo_env
from baselines import reference
from baselines.pages import split_at_markers
from gopoo_env.training import Settings

PUBLIC_MODULES = ["gopoo_env"] + [
    f"gopoo_env.{name}"
    for name in (
        *("gopoo_v0", "poopyhead_v0", "agents", "arena", "show", "sb3", "training", "web"),
        *("openspiel", "onnx", "rllib"),
    )
]
ENTRY = re.compile(r"^\.\. auto\w+:: ([\w.]+)(.*)\n(?: +:members:([\w\s,]*\w))?", re.MULTILINE)


def read(page):
    return (reference.REFERENCE / page).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def package():
    return griffe.load("gopoo_env", search_paths=[reference.ROOT], allow_inspection=False)


@pytest.fixture(scope="module")
def pages():
    return "\n".join(map(read, sorted(reference.REFERENCE.glob("python/*.md"))))


def definition_of(name, package):
    _, *path = name.split(".")
    if len(path) == 2 and path[0].endswith("_v0"):  # the games' modules share their definitions
        value = getattr(getattr(gopoo_env, path[0]), path[1])
        shared = value.__base__ if isinstance(value, type) else value
        _, *path = f"{shared.__module__}.{shared.__qualname__}".split(".")
    found = package[path]
    return found.final_target if found.is_alias else found


def names_without_entries(package, pages):
    entries = {definition_of(name, package).path for name, _, _ in ENTRY.findall(pages)}
    missing = []
    for module in PUBLIC_MODULES:
        for name in package.modules_collection[module].exports:
            found = definition_of(f"{module}.{name}", package)
            in_overview = found.path if found.is_module else name
            if found.path not in entries and not (
                (found.is_module or found.is_attribute) and f"`{in_overview}`" in read("python.md")
            ):
                missing.append(f"{module}.{name}")
    return missing


def sections_of(definition):
    parsed = griffe.parse_google(definition.docstring, warnings=False)
    return {section.kind.value: section.value for section in parsed}


def faults_of(definition, shows_arguments=True):
    if not definition.docstring:
        return [f"{definition.path} has no docstring"]
    if definition.is_attribute or not shows_arguments:  # a property is an attribute
        return []
    sections = sections_of(definition)
    taken = {each.name for each in definition.parameters} - {"self", "cls"}
    described = {each.name.lstrip("*") for each in sections.get("parameters", ())}
    faults = [f"does not describe {name}" for name in sorted(taken - described)]
    faults += [f"describes {name}, which it does not take" for name in sorted(described - taken)]
    has_result = definition.is_function and str(definition.returns) != "None"
    if has_result and not sections.keys() & {"returns", "yields"}:
        faults.append("does not say what it returns")
    return [f"{definition.path} {fault}" for fault in faults]


def test_every_public_name_has_an_entry(package, pages):
    assert not names_without_entries(package, pages), "add them to docs/reference/python/"


def test_a_name_without_an_entry_is_found(package, pages):
    for name in ("arena.compare", "rllib.save_agent", "gopoo_v0.decode"):
        pages = pages.replace(f".. autofunction:: gopoo_env.{name}\n", "")
    assert names_without_entries(package, pages) == [
        f"gopoo_env.{name}"
        for name in ("gopoo_v0.decode", "poopyhead_v0.decode", "arena.compare", "rllib.save_agent")
    ]


def test_every_entry_describes_its_arguments_and_its_result(package, pages):
    faults = []
    for name, own_signature, members in ENTRY.findall(pages):
        found = definition_of(name, package)
        # Users never construct the first kind, and the second's arguments have their own page.
        faults += faults_of(found, shows_arguments=own_signature not in ("()", "(**settings)"))
        for member in re.findall(r"\w+", members):
            faults += faults_of(found.all_members[member])
    assert not faults


@pytest.mark.parametrize(
    ("docstring", "fault"),
    [
        ("", "has no docstring"),
        ("Deals.\n\nReturns:\n    Cards.", "does not describe seed"),
        ("Deals.\n\nArgs:\n    seed: Any.", "does not say what it returns"),
        (
            "Deals.\n\nArgs:\n    seed: Any.\n    seat: Any.\n\nReturns:\n    Cards.",
            "describes seat, which it does not take",
        ),
    ],
)
def test_an_incomplete_docstring_is_found(docstring, fault):
    code = f"def deal(seed) -> list:\n    {docstring!r}\n" if docstring else "def deal(): ..."
    assert faults_of(griffe.visit("cards", None, code)["deal"]) == [f"cards.deal {fault}"]


def test_the_gymnasium_env_describes_the_keywords_that_it_passes_on(package):
    taken = {each.name for each in package["envs.learner.LearnerEnvs"].parameters}
    described = {
        each.name for each in sections_of(package["envs.single.SingleEnv"])["other parameters"]
    }
    assert taken - described == {"self", "game", "count", "keep_games", "options"}


@pytest.mark.parametrize(("page", "marker", "text"), [*reference.tables()], ids=lambda _: "")
def test_the_generated_pages_match_the_code(page, marker, text):
    assert split_at_markers(page, marker)[1] == text, "run python -m baselines.reference"


def flags_without_entries(page):
    missing = []
    for name, command in reference.commands().items():
        section = page.partition(f"\n## {name}\n")[2].partition("\n## ")[0]
        for each in command.params:
            spelled = each.opts[0] if each.param_type_name == "option" else each.name.upper()
            if not (each.help and re.search(rf"^\| `{spelled}[ ,.`]", section, re.MULTILINE)):
                missing.append(f"{name} {spelled}")
    return missing


def settings_without_entries(page):
    """An entry begins with the setting's docstring, which the default follows."""
    described = re.findall(r"^## (\w+)\n\n(?!Default)\S", page, re.MULTILINE)
    return [each.name for each in dataclasses.fields(Settings) if each.name not in described]


def test_every_flag_has_an_entry():
    page = read("commands.md")
    assert not flags_without_entries(page), "add a help text; run python -m baselines.reference"
    assert flags_without_entries(page.replace("`--greedy`", "")) == ["gopoo eval --greedy"]


def test_every_setting_has_an_entry():
    page = read("settings.md")
    assert not settings_without_entries(page), "add a docstring; run python -m baselines.reference"
    undescribed = re.sub(r"(?s)(## clip\n\n).*?(?=Default)", r"\1", page)
    assert settings_without_entries(undescribed) == ["clip"]
