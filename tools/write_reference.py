"""Writes the option tables of docs/commands.md from the commands' own declarations."""

import re
from collections import defaultdict
from pathlib import Path

import click

from autobook.cli import cli
from autobook.options import groups

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
#: A generated part lies between `<!-- NAME -->` and `<!-- end -->`. NAME is a command or a group.
_PART = re.compile(r"<!-- (?!end)([\w-]+) -->\n.*?<!-- end -->", re.DOTALL)
#: Options that are described once, under these headings, for all commands that take them.
SHARED = {"game-settings": groups.NewBookOptions, "playing-options": groups.PlayingOptions}


def _context(command):
    return click.Context(command, info_name=command.name, **cli.context_settings)


def _row(option):
    context = _context(cli)
    flags = ", ".join(option.opts) + ("" if option.is_flag else f" {option.make_metavar(context)}")
    meaning, _, unset = (option.help or "").partition("[default: ")
    default = unset.removesuffix("]") or option.get_help_extra(context).get("default", "")
    meaning = meaning.strip() + " May be repeated." * option.multiple
    cells = f"`{flags}`", "required" if option.required else default, meaning
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _table(rows):
    return "\n".join(["| Option | Default | Meaning |", "|---|---|---|", *rows])


def _rows(command):
    return {each.opts[-1]: _row(each) for each in command.params if isinstance(each, click.Option)}


def _shared_rows(kind):
    command = click.Command("shared")
    for each in kind.declarations():
        each.decorator()(command)
    return _rows(command)


def parts():
    """The text of each generated part, by its name."""
    shared = {name: _shared_rows(kind) for name, kind in SHARED.items()}
    found = {name: _table(rows.values()) for name, rows in shared.items()}
    for name, command in cli.commands.items():
        own, borrowed = [], defaultdict(list)
        for flag, row in _rows(command).items():
            group = next((group for group, rows in shared.items() if rows.get(flag) == row), None)
            (borrowed[group] if group else own).append(f"`{flag}`" if group else row)
        arguments = command.collect_usage_pieces(_context(command))[1:]
        blocks = ["    " + " ".join(["autobook", name, *arguments])]
        blocks += [_table(own)] if own else []
        also = [
            f"the [{group.replace('-', ' ')}](#{group})"
            + ("" if len(flags) == len(shared[group]) else f" {', '.join(flags)}")
            for group, flags in borrowed.items()
        ]
        blocks += [f"It {'also ' * bool(own)}takes {' and '.join(also)}."] if also else []
        found[name] = "\n\n".join(blocks)
    return found


def rewritten(page):
    generated = parts()
    if missing := generated.keys() - set(_PART.findall(page)):
        raise SystemExit(f"give {PAGE.name} a section with `<!-- {min(missing)} -->` in it")
    return _PART.sub(
        lambda part: f"<!-- {part[1]} -->\n\n{generated[part[1]]}\n\n<!-- end -->", page
    )


if __name__ == "__main__":
    PAGE.write_text(rewritten(PAGE.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
