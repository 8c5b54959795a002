"""Every command of docs/tutorial.md, typed into a shell, with fewer games on a smaller board."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from tests.programs import katago
from tests.support import ROOT, posix_only, program

SMALLER = {
    "--games 100": "--games 12",
    "--games 200": "--games 2",
    "--time 30m": "--games 2",
    "size 9": "size 3",
    "size = 9": "size = 3",
}


def steps(page):
    """Each command with the lines that it is shown to print, and each file to write with None."""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "toml":
            yield block, None
        for typed in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, *shown = typed.splitlines()
            yield command, [line for line in shown if line != "..."]


def readers_machine(folder):
    """A checkout, the engines' files, and an environment in which pip installs offline."""
    checkout, site = folder / "checkout", folder / "site"
    shutil.copytree(ROOT / "autobook", checkout / "autobook")
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, checkout)
    binary, _, _, network, _, config = shlex.split(katago())
    shutil.copy(network, "net.bin.gz")
    shutil.copy(config, "gtp.cfg")
    programs = site / "bin/autobook", program("gnugo"), binary
    path = os.pathsep.join([*(str(Path(each).parent) for each in programs), os.environ["PATH"]])
    # pip reads a 0 for the last two as switching the feature off.
    pip = {"NO_INDEX": "1", "NO_DEPS": "1", "NO_BUILD_ISOLATION": "0", "NO_COMPILE": "0"}
    environment = {f"PIP_{name}": value for name, value in (pip | {"TARGET": str(site)}).items()}
    return checkout, os.environ | environment | {"PATH": path, "PYTHONPATH": str(site)}


def typed(script, folder, environment, *, stop_at=None):
    """What the terminal shows. It is stopped at the first line that starts with `stop_at`."""
    lines, status = [], 0
    with subprocess.Popen(
        ["bash", "-e", "-o", "pipefail", "-c", script], cwd=folder, env=environment,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8",
    ) as shell:  # fmt: skip
        for line in shell.stdout:
            lines.append(line)
            if stop_at and line.startswith(stop_at) and not status:
                shell.send_signal(signal.SIGTERM)
                status = 130
    assert shell.returncode == status, "".join([script, "\n", *lines])
    return lines


def first_words(lines):
    return {line.split()[0] for line in lines if line.strip()}


@posix_only
def test_every_command_runs_and_prints_what_is_shown(tmp_path):
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    for real, small in SMALLER.items():
        assert real in page
        page = page.replace(real, small)
    checkout, environment = readers_machine(tmp_path)
    prelude = f'pip() {{ {shlex.quote(sys.executable)} -m pip "$@"; }}\n'
    for command, shown in steps(page):
        if shown is None:
            Path("autobook.toml").write_text(command, encoding="utf-8")
        elif re.match(r"[A-Z]+=", command):
            prelude += f"{command}\n"
        elif command.startswith("autobook run"):
            # A run takes all of its time, and one that is short enough would depend on speed.
            typed(f"exec {command}", ".", environment, stop_at="building")
        else:
            folder = checkout if command.startswith("pip") else "."
            printed = typed(prelude + command, folder, environment)
            assert first_words(shown) <= first_words(printed), command
    assert (tmp_path / "site/bin/autobook").exists()
    assert "<svg" in Path("book.html").read_text(encoding="utf-8")
    assert "\n5 | " in Path("book.fbook").read_text(encoding="utf-8")
    assert Path("gnugo-book-run").is_dir()
