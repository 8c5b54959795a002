import ast
import doctest
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

import autobook
from autobook.cli.main import cli
from autobook.jobs.books import load_repertoires
from tests.support import NINE, ROOT, run

#: What each package may import, beside `errors` and `go`.
LAYERS = {
    "go": "",
    "book": "",
    "search": "book",
    "formats": "book",
    "store": "book",
    "engines": "book formats",
    "builtin": "book engines",
    "front": "book engines",
    "importing": "book formats store",
    "play": "book formats engines",
    "matches": "book formats engines play store",
    "config": "book formats engines play",
    "runs": "book engines matches store",
    "views": "book formats search matches config runs",
    "jobs": "book search formats store engines front importing play matches views config runs",
}
LIBRARIES = {
    "click": {"cli"},
    "filelock": {"store"},
    "distributed": {"play"},
    "rich": {"cli", "views"},
}
PURE = ("go", "book", "search", "formats")


def imports(package):
    for path in (ROOT / "autobook" / package).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


@pytest.mark.parametrize("package", LAYERS)
def test_imports_point_one_way(package):
    for name in imports(package):
        top, _, rest = name.partition(".")
        if top == "autobook" and rest:
            assert rest.split(".")[0] in {package, "errors", "go", *LAYERS[package].split()}, name
        assert package in LIBRARIES.get(top, {package}), name
        assert package not in PURE or top not in ("os", "pathlib", "subprocess", "time"), name


def test_the_python_examples_run(tmp_path):
    shutil.copytree(ROOT / "books", "books")
    page = (ROOT / "docs" / "python.md").read_text()
    examples = "\n\n".join(re.findall(r"```pycon\n(.*?)```", page, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {}, "python.md", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert (failed, attempted > 10) == (0, True)
    assert [name for name in autobook.__all__ if name not in page] == []


def test_help_loads_no_machinery():
    code = "import sys, autobook.cli.main; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    ).stdout.split()
    assert "click" in loaded
    assert not {"rich", "filelock", "sgfmill", "distributed", "autobook.store"}.intersection(loaded)


def test_the_manual_names_every_command_and_option():
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    for name, command in cli.commands.items():
        assert f"autobook {name}" in manual
        for option in (word for param in command.params for word in param.opts if word[:2] == "--"):
            assert re.search(rf"{option}\b", manual), option


def test_links_in_the_docs_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("books/*.md")]
    links = [
        page.parent / to
        for page in pages
        for to in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


@pytest.mark.parametrize("name", ["pachi-9x9", "gnugo-9x9"])
def test_the_published_format_1_logs_still_give_their_fbooks_moves(name):
    """All but those that rested on a single game, and a few close calls."""
    now, published = (
        {NINE.position(entry.line).identify(entry.replies[0]) for entry in book}
        for path in (name, f"{name}.fbook")
        for book in load_repertoires(ROOT / "books" / path, {}, print)
    )
    assert len(now & published) >= 0.95 * len(published)


def test_a_wheel_does_the_main_job_by_itself(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "autobook", source / "autobook")
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    prefix = ["env", f"PYTHONPATH={tmp_path / 'site'}"]
    where = [*prefix, sys.executable, "-c", "import autobook; print(autobook.__file__)"]
    assert subprocess.check_output(where, text=True).startswith(str(tmp_path))
    run("build", "builtin", "builtin", "book", "--size", 4, "--games", 6, prefix=prefix)
    assert run("export", "book", prefix=prefix).stdout.startswith("4 | ")
    assert "<svg" in run("export", "book", "--format", "html", prefix=prefix).stdout
