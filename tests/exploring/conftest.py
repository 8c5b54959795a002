import pytest
from playwright.sync_api import sync_playwright

from tests.exploring.support import Visitor
from tests.support import program

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 600}},
    "phone": {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True},
}


@pytest.fixture(scope="package")
def visitors():
    """One browser, with one tab for each screen."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS)
        yield {name: Visitor(browser.new_page(**screen)) for name, screen in SCREENS.items()}
        browser.close()


def _visit(visitor):
    visitor.troubles.clear()
    yield visitor
    assert visitor.troubles == []


@pytest.fixture
def desktop(visitors):
    yield from _visit(visitors["desktop"])


@pytest.fixture
def phone(visitors):
    yield from _visit(visitors["phone"])


@pytest.fixture(params=SCREENS)
def user(request, visitors):
    yield from _visit(visitors[request.param])
