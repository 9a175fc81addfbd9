"""Fills the Jinja templates of the HTML pages. Names are paths inside the package."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import jinja2


def render_template(name: str, /, **values: Any) -> str:
    """Every value is escaped unless the template marks it safe, and a missing one is an error."""
    return _environment().get_template(name).render(values)


def read_asset(name: str) -> str:
    """A style sheet, script or drawing to inline. `include` would parse it as a template."""
    return files("gopoo_env").joinpath(name).read_text(encoding="utf-8")


@cache
def _environment() -> "jinja2.Environment":
    import jinja2  # It is slow to import, and most programs make no page.

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gopoo_env", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do"],
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals["read_asset"] = read_asset
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
