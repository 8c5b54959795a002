"""Runs the tests, or any Python command, on Windows's Python under Wine.

python -m tools.wine                          the tests that can run there
python -m tools.wine -m autobook --help       any other arguments go to that Python

It needs Debian's `wine` and `wine64`, and micromamba. The first run installs Python and the
dependencies in ~/.cache/autobook/wine.
"""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "autobook", "wine")
PYTHON = HOME / "python"
VERSION = "3.11"
#: pip leaves out colorama, since it judges conditions by the system that it runs on.
TEST_PACKAGES = ["colorama", "hypothesis", "pytest"]
TESTS = ["tests/windows", "tests/store/test_crashes.py", "tests/store/test_shell_books.py"]
ENVIRONMENT = {"WINEPREFIX": str(HOME / "prefix"), "WINEDEBUG": "-all"}


def install() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    packages, record = [*project["dependencies"], *TEST_PACKAGES], HOME / "installed"
    if record.exists() and record.read_text("utf-8") == str(packages):
        return
    if not (PYTHON / "python.exe").exists():
        subprocess.run(
            ["micromamba", "create", "--yes", "--quiet", "--prefix", PYTHON, "--platform", "win-64",
             "--override-channels", "--channel", "conda-forge", f"python={VERSION}"],
            check=True,
        )  # fmt: skip
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--platform", "win_amd64",
         "--python-version", VERSION, "--only-binary=:all:",
         "--target", PYTHON / "Lib" / "site-packages", *packages],
        check=True,
    )  # fmt: skip
    subprocess.run(["wine", "winecfg", "-v", "win10"], env=os.environ | ENVIRONMENT, check=True)
    record.write_text(str(packages), "utf-8")


def run(arguments: list[str]) -> int:
    """Under Wine, Python starts only if its streams are pipes."""
    environment = os.environ | ENVIRONMENT | {"PYTHONPATH": f"Z:{ROOT}", "PYTHONUNBUFFERED": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with subprocess.Popen(
        ["wine", PYTHON / "python.exe", *arguments],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment,
    ) as python:  # fmt: skip
        assert python.stdin and python.stdout
        python.stdin.close()
        while data := os.read(python.stdout.fileno(), 4096):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
    return python.returncode


def main() -> None:
    if missing := [name for name in ("wine", "micromamba") if not shutil.which(name)]:
        sys.exit(f"install {' and '.join(missing)} first; docs/development.md says how")
    install()
    sys.exit(run(sys.argv[1:] or ["-m", "pytest", "-q", *(f"Z:{ROOT / name}" for name in TESTS)]))


if __name__ == "__main__":
    main()
