"""The viewer's templates and static files."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from irwh.report import wording
from irwh.resources import PACKAGE
from irwh.text import counted, dollars
from irwh.view.address import link
from irwh.view.markup import printable

_STATIC = PACKAGE / "view" / "static"


def render(template: str, **shown: Any) -> str:
    return _templates().get_template(f"{template}.html").render(**shown)


def with_navigation(report_page: str, name: str) -> str:
    """The report's own page, with the links to the study's other pages above it."""
    links = render("navigation", name=name, here="report")
    return report_page.replace("<body>", f"<body>{links}", 1)


def stylesheet() -> str:
    """The report's styles, and then the viewer's."""
    page = (PACKAGE / "report" / "page.html").read_text("utf-8")
    shared = re.findall("<style>(.*?)</style>", page, re.DOTALL)
    return "".join([*shared, (_STATIC / "viewer.css").read_text("utf-8")])


def script() -> str:
    return (_STATIC / "viewer.js").read_text("utf-8")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("irwh.view"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda shown: printable(shown) if type(shown) is str else shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"link": link, "wording": wording, "counted": counted, "dollars": dollars}
    return templates
