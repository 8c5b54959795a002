"""Writes the tables of docs/commands.md from the commands' own declarations."""

import re
from collections import Counter
from pathlib import Path

import click

from autobook.cli import cli

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
#: A generated part lies between `<!-- NAME -->` and `<!-- end -->`.
_PART = re.compile(r"<!-- (?!end)([\w-]+) -->\n.*?<!-- end -->", re.DOTALL)
#: An option that so many commands declare alike is described once, and not listed with each.
SHARED_BY = 4


def _context(command):
    return click.Context(command, info_name=command.name, **cli.context_settings)


def _described(option):
    context = _context(cli)
    flags = option.opts[-1] + ("" if option.is_flag else f" {option.make_metavar(context)}")
    meaning, _, unset = (option.help or "").partition("[default: ")
    default = unset.removesuffix("]") or option.get_help_extra(context).get("default", "")
    return f"`{flags}`", meaning.strip() + (f" Default: {default}." if default else "")


def _table(heads, rows):
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join([f"| {' | '.join(heads)} |", "|---" * len(heads) + "|", *lines])


def parts():
    """The text of each generated part, by its name."""
    options = {
        command: [each for each in command.params if isinstance(each, click.Option)]
        for command in cli.commands.values()
    }
    uses = Counter(_described(each) for declared in options.values() for each in declared)
    commands = []
    for command, declared in options.items():
        usage = " ".join([command.name, *command.collect_usage_pieces(_context(command))[1:]])
        own = [f"`{each.opts[-1]}`" for each in declared if uses[_described(each)] < SHARED_BY]
        commands.append((f"`{usage}`", command.get_short_help_str(limit=200), " ".join(own)))
    shared = [row for row, count in uses.items() if count >= SHARED_BY]
    return {
        "commands": _table(("Command", "Purpose", "Its own options"), commands),
        "shared-options": _table(("Option", "Meaning"), shared),
    }


def rewritten(page):
    generated = parts()
    if missing := generated.keys() - set(_PART.findall(page)):
        raise SystemExit(f"give {PAGE.name} a section with `<!-- {min(missing)} -->` in it")
    return _PART.sub(
        lambda part: f"<!-- {part[1]} -->\n\n{generated[part[1]]}\n\n<!-- end -->", page
    )


if __name__ == "__main__":
    PAGE.write_text(rewritten(PAGE.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
