"""The page's own words, from labels.toml. The games' words are in their folders."""

import functools
import tomllib
from importlib.resources import files

from gopoo_env.games.text.wording import LANGUAGES


@functools.cache
def labels(section: str, language: str) -> dict[str, str]:
    text = files(__package__).joinpath("labels.toml").read_text(encoding="utf-8")
    column = LANGUAGES.index(language)
    return {key: label[column] for key, label in tomllib.loads(text)[section].items()}
