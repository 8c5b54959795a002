import ast
import doctest
import importlib
import re
import shutil
import subprocess
import sys
import zipfile
from collections import Counter

import pytest

import autobook
from tests.support import ROOT, run
from tools import write_reference

#: A package may import those before it.
SHARED = "go book model rating formats store engines play importing reading terminal options"
#: Each may import the shared packages, and the features that are named beside it.
FEATURES = {
    "builtin": "",
    "building": "",
    "learning": "",
    "matches": "",
    "openings": "",
    "front": "",
    "exploring": "",
    "upkeep": "",
    "auditing": "building matches",
    "runs": "building matches auditing exploring",
}
LAYERS = {name: SHARED.partition(name)[0] for name in SHARED.split()}
LAYERS |= {name: f"{SHARED} {others}" for name, others in FEATURES.items()}
LIBRARIES = {
    "click": {"options", *FEATURES},
    "filelock": {"store"},
    "distributed": {"play"},
    "rich": {"formats", "terminal", *FEATURES},
}
ANYWHERE = ("errors", "text", "progress")
PURE = ("go", "book", "model", "rating", "formats")


def imports(package, top="autobook"):
    for path in (ROOT / top / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                names = (alias.name for alias in node.names if alias.name != "__version__")
                yield from (f"{node.module}.{name}" for name in names)


def test_every_package_has_its_place():
    assert {path.parent.name for path in ROOT.glob("autobook/*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("package", LAYERS)
def test_imports_point_one_way(package):
    for name in imports(package):
        top, _, rest = name.partition(".")
        if top == "autobook" and rest:
            assert rest.split(".")[0] in {package, *ANYWHERE, *LAYERS[package].split()}, name
        assert package in LIBRARIES.get(top, {package}), name
        assert package not in PURE or top not in ("os", "pathlib", "subprocess", "time"), name


@pytest.mark.parametrize(
    "folder", sorted(path.parent.name for path in ROOT.glob("tests/*/__init__.py"))
)
def test_only_a_features_own_tests_look_inside_it(folder):
    """The others use its command or the Python interface, so that a move breaks one folder."""
    names = [name.split(".") for name in imports(folder, "tests")]
    features = {parts[1] for parts in names if parts[0] == "autobook" and parts[1:]} & {*FEATURES}
    assert features <= {folder, *FEATURES.get(folder, "").split()}


def test_a_class_name_has_one_meaning():
    """The Python interface names its own `Position`, and private classes stay in their files."""
    paths = (path for path in ROOT.glob("autobook/**/*.py") if path.name != "api.py")
    nodes = (node for path in paths for node in ast.parse(path.read_bytes()).body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []


def test_the_python_examples_run(tmp_path):
    shutil.copytree(ROOT / "books", "books")
    page = (ROOT / "docs" / "python.md").read_text()
    examples = "\n\n".join(re.findall(r"```pycon\n(.*?)```", page, re.DOTALL))
    test = doctest.DocTestParser().get_doctest(examples, {}, "python.md", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert (failed, attempted > 10) == (0, True)
    assert [name for name in autobook.__all__ if name not in page] == []


def test_help_loads_no_machinery():
    code = "import sys, autobook.cli; dict(autobook.cli.cli.commands); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    ).stdout.split()
    assert "click" in loaded
    assert not {"rich", "filelock", "sgfmill", "distributed", "autobook.store"}.intersection(loaded)


def test_help_lists_every_command_and_its_options():
    assert "\n  builtin " in run("--help").stdout
    assert "--clock CLOCK" in run("build", "--help").stdout


def test_the_reference_is_what_the_declarations_give():
    page = write_reference.PAGE.read_text(encoding="utf-8")
    assert page == write_reference.rewritten(page), "run `python -m tools.write_reference`"


@pytest.mark.parametrize("tool", sorted(path.stem for path in ROOT.glob("tools/[a-z]*.py")))
def test_every_tool_imports(tool):
    assert importlib.import_module(f"tools.{tool}").__doc__


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_links_in_the_docs_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("books/**/*.md")]
    links = [
        (page, page.parent / to if to else page, heading)
        for page in pages
        for to, heading in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8"))
    ]
    assert links
    assert [
        f"{page.name}: {to.name}#{heading}"
        for page, to, heading in links
        if not to.exists() or (heading and heading not in anchors(to))
    ] == []


def test_a_wheel_does_the_main_job_by_itself(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "autobook", source / "autobook", ignore=shutil.ignore_patterns("*.pyc"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    wanted = {path.relative_to(source) for path in source.glob("autobook/**/*.*")}
    assert [path for path in wanted if not (tmp_path / "site" / path).exists()] == []
    prefix = ["env", f"PYTHONPATH={tmp_path / 'site'}"]
    where = [*prefix, sys.executable, "-c", "import autobook; print(autobook.__file__)"]
    assert subprocess.check_output(where, text=True).startswith(str(tmp_path))
    run("build", "builtin", "builtin", "book", "--size", 4, "--games", 6, prefix=prefix)
    assert run("export", "book", prefix=prefix).stdout.startswith("4 | ")
    assert "<svg" in run("export", "book", "--format", "html", prefix=prefix).stdout
