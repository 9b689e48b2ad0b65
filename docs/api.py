"""Write docs/api.md from the docstrings of the public names: python docs/api.py"""

import inspect
import re
from functools import cached_property
from pathlib import Path

import crowdbayes as cb

HEAD = """# API reference

`import crowdbayes as cb`. This page is made from the docstrings by `python docs/api.py`.
A class lists what it adds to the class that it extends."""

#: A top-level name's heading, by the first of these patterns that its module matches.
TOPICS = {
    r"tables|reading|\.votes$": "Tables",
    r"\.network\b|beliefs": "Networks",
    r"result": "Results",
    r"models|core": "Models",
    r"inference": "Fitting",
    r"collection": "Asking",
    r"evaluation": "Comparisons",
    r"errors": "Errors",
}

#: What only the package uses: public names, and by class the members that it defines.
INTERNAL = {"as_engine", "as_link"}
INTERNAL_MEMBERS = {
    "Votes": "parts from_parts aligned question_codes choices comparable signature",
    "Labels": "checks",
    "Preferences": "has_sides lead choices comparable",
    "Responses": "aligned",
    "Network": "candidate_index question_index answer_index answer with_answer_table",
    "NoisyOR": "candidate_index question_index answer_index answer with_answer_table",
    "Result": "preview",
    "Fit": "applied axes verdicts preview checker",
    "JointFit": "preview",
    "PreferencesFit": "precision bends errors",
    "Composite": "prefix priors_of run on",
    "TaskModel": "rings given_arguments on",
    "Kind": "of table_type load",
    "Workforce": "answerer",
}
#: In these modules only these classes list their members. The others fulfil their contracts.
CONTRACTS = {
    "cb.engines.": ("Engine",),
    "cb.links.": ("Link",),
    "cb.planners.": ("ItemPlanner", "Order", "PairPlanner", "Planner", "Standing", "Turn"),
}


def reference():
    sections = {topic: {} for topic in TOPICS.values()}
    modules = {}
    for name, value in public(cb).items():
        if inspect.ismodule(value):
            modules[f"cb.{name}"] = value
        else:
            topic = next(topic for pattern, topic in TOPICS.items() if re.search(pattern, value.__module__))
            sections[topic][f"cb.{name}"] = value
    for path, module in modules.items():
        sections[path] = members(path, module)

    named = [value for entries in sections.values() for value in entries.values() if inspect.isclass(value)]
    contents = " · ".join(f"[{title}](#{title.lower().replace('.', '')})" for title in sections)
    blocks = [HEAD, contents]
    for title, entries in sections.items():
        blocks.append(f"## {title}")
        for name, value in entries.items():
            blocks += entry(name, value, named)
    return "\n\n".join(filter(None, blocks)) + "\n"


def public(module):
    """What the module exports or, without `__all__`, defines."""
    if hasattr(module, "__all__"):
        return {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
    own = {name: v for name, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__}
    return {name: value for name, value in own.items() if not name.startswith("_")}


def members(path, module):
    found = {}
    for name, value in public(module).items():
        if inspect.ismodule(value):
            found |= members(f"{path}.{name}", value)
        elif name not in INTERNAL and (inspect.isclass(value) or inspect.isfunction(value)):
            found[f"{path}.{name}"] = value
    return found


def entry(name, value, named):
    blocks = [f"### `{name}`"]
    if is_called(value):
        blocks.append(f"```text\n{name}{signature(value)}\n```")
    if not inspect.isclass(value):
        return [*blocks, prose(value.__doc__)]
    blocks.append(prose(vars(value).get("__doc__")))
    bases = [base for base in value.__mro__[1:] if base.__module__.startswith("crowdbayes")]
    parent = next((base for base in bases if base in named), None)
    if parent:
        blocks.append(f"Extends `{parent.__name__}`.")
    if any(name.startswith(path) and value.__name__ not in own for path, own in CONTRACTS.items()):
        return blocks
    inherited = parent.__mro__ if parent else ()
    attributes = {}
    for owner in [value, *(base for base in bases if base not in inherited)]:
        for key, member in vars(owner).items():
            attributes.setdefault(
                key, None if key in INTERNAL_MEMBERS.get(owner.__name__, "").split() else member
            )
    lines = (attribute(value, key, member, parent) for key, member in attributes.items() if key[0] != "_")
    return [*blocks, "\n".join(filter(None, [*settings(value), *lines]))]


def settings(owner):
    """The attributes that a user sets in a subclass or a record, from their "#:" comments."""
    if owner not in (cb.Votes, cb.TaskModel, cb.Kind, cb.Fit):
        return []
    found = re.findall(r"((?:^    #: .*\n)+)    (\w+)", inspect.getsource(owner), re.MULTILINE)
    return [f"- `.{name}`: {' '.join(comment.replace('#:', '').split())}" for comment, name in found]


def is_called(value):
    """Users make no result, and no instance of a protocol."""
    if inspect.isfunction(value):
        return True
    is_made = not issubclass(value, cb.Fit | cb.JointFit) and not getattr(value, "_is_protocol", False)
    return is_made and inspect.isfunction(value.__init__)


def attribute(owner, name, member, parent):
    is_property = isinstance(member, property | cached_property)
    if not (is_property or inspect.isfunction(member) or isinstance(member, classmethod | staticmethod)):
        return None
    if name.startswith("n_"):  # the length of one of a table's indexes
        return None
    if parent is cb.TaskModel and name != "program":  # the rest of a model serves its program
        return None
    if hasattr(parent, name) and not member.__doc__:
        return None
    call = "" if is_property else signature(getattr(owner, name))
    text = prose(inspect.getdoc(getattr(owner, name))).replace("\n", "\n  ").replace("\n  \n", "\n\n")
    return f"- `.{name}{call}`" + (f": {text}" if text else "")


def signature(function):
    """Names and defaults only, as annotations print differently from one Python to the next."""
    bare = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(
            function.__init__ if inspect.isclass(function) else function
        ).parameters.values()
        if parameter.name != "self"
    ]
    return re.sub(
        r"<(?:function|class) '?(?:[\w.]+\.)?([\w<>]+)'?(?: at \w+)?>", r"\1", str(inspect.Signature(bare))
    )


def prose(docstring):
    """A docstring as Markdown. Its indented equations and examples are fenced, and the rest kept literal."""
    paragraphs = []
    # A blank line inside an indented example does not end it.
    for paragraph in re.split(r"\n\n(?! {8})", inspect.cleandoc(docstring or "")):
        # An example that is all of a docstring's body has lost its indent.
        if paragraph.startswith("  ") or re.match(r"\w+ = |cb\.\w|>>>|\w+:\n", paragraph):
            paragraphs.append("```text\n" + inspect.cleandoc("\n" + paragraph) + "\n```")
        else:
            paragraphs.append(
                re.sub(r"`[^`]*`|[*<]", lambda m: m[0] if m[0][0] == "`" else "\\" + m[0], paragraph)
            )
    return "\n\n".join(paragraphs).replace("\n```\n\n```text\n", "\n\n")


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(reference(), encoding="utf-8")
