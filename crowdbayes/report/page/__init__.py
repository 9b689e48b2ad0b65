"""One HTML page for a fit, which needs no other file and no network."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any

import jinja2

from crowdbayes.core.results.fit import Fit
from crowdbayes.core.results.joint import JointFit
from crowdbayes.errors import InputError
from crowdbayes.report.page.drawing import columns_of, points_of
from crowdbayes.report.page.sections import crowd, overview, section


def render(fit: Any, title: str = "Crowd report") -> str:
    """An HTML page of the results, how sure they are, what was dropped, flagged workers and what to ask next.

    It takes any result of `cb.fit`, a composite's included.

        Path("report.html").write_text(cb.report.render(fit), encoding="utf-8")
    """
    if not isinstance(fit, Fit | JointFit):
        raise InputError(f"a report takes the result of cb.fit, not a {type(fit).__name__}")
    if isinstance(fit, JointFit):
        sections = [overview(fit), *(section(task, str(name)) for name, task in fit.items()), *crowd(fit)]
    else:
        sections = [section(fit)]
    template, style, script = (
        (files(__name__) / name).read_text("utf-8") for name in ("page.html", "page.css", "page.js")
    )
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(columns_of=columns_of, points_of=points_of)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.from_string(template).render(
        title=title,
        sections=sections,
        diagnostics=fit.diagnostics,
        style=style,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
