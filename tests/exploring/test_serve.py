import contextlib
import http.client
import json
import signal
import subprocess
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from autobook.book.records import Steer
from autobook.store.writer import Writer
from tests.exploring.support import AUDIT, RISKY, assert_agrees
from tests.support import NINE, games_after, line, run, run_json, snapshot, start, write_book


@pytest.fixture
def server(book):
    write_book(book, NINE, games_after("C4 G6", 3, 1))
    with serving(book) as found:
        yield found


@contextlib.contextmanager
def serving(book, *options):
    with start("serve", book, "--port", 0, *options, stdout=subprocess.PIPE) as process:
        try:
            yield SimpleNamespace(process=process, url=process.stdout.readline().strip())
        finally:
            process.kill()


def ask(server, path, method="GET", **headers):
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=60)
    connection.request(method, urlsplit(server.url).path[:-1] + path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def test_it_serves_only_the_book_and_only_by_its_own_name(server, book):
    before, port = snapshot(book), urlsplit(server.url).port
    assert server.url.startswith(f"http://127.0.0.1:{port}/")
    status, text = ask(server, "/position?moves=c4", Host=f"localhost:{port}")
    answers = json.loads(text)["answers"]["positions"].values()
    assert (status, {answer["games"] for answer in answers}) == (200, {4})
    assert ask(server, "/position?safety=nan")[0] == 400
    for host in ("other.example", f"localhost.other.example:{port}", ""):
        assert ask(server, "/", Host=host)[0] == ask(server, "/position", Host=host)[0] == 403
    assert {ask(server, path)[0] for path in ("/book.json", "/games/", "/../book/stats")} == {404}
    assert ask(server, "/", "POST")[0] == 501
    assert ask(server, "/position?moves=E5,E5") == (400, "E5 is occupied\n")
    assert "it is in use; choose another" in run("serve", book, "--port", port, status=1).stderr
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(60) == 0
    assert "Traceback" not in server.process.stderr.read()
    assert snapshot(book) == before


def test_another_user_of_the_machine_cannot_read_it_or_learn_its_address(server, book):
    address = urlsplit(server.url)
    stranger, secret = SimpleNamespace(url=f"http://{address.netloc}/"), address.path.strip("/")
    for path in ("/", "/position?moves=c4", f"/{secret[:-1]}/", f"/{secret}x/", "/%E9/", "//"):
        for host in (address.netloc, "other.example"):
            status, text = ask(stranger, path, Host=host)
            assert (status, secret in text) == (403, False)
    assert len(secret) >= 22
    with serving(book) as second:
        assert secret not in second.url


def test_safety_and_an_audit_work_under_serve(desktop, book, tmp_path):
    write_book(book, NINE, RISKY)
    (audit := tmp_path / "audit.json").write_text(json.dumps(AUDIT))
    with serving(book, "--safety", 0, "--audit", audit) as server:
        bold, safe = desktop.open(server.url), desktop.set_safety(10)
        assert (bold["moves"][0], safe["moves"][0]) == ("C3", "E5")
        for seen, safety in ((bold, 0), (safe, 1)):
            assert_agrees(seen, run_json("show", book, "--safety", safety))
        assert "The book's G7 loses" in safe["findings"][0]
        desktop.page.goto("about:blank")


def test_the_page_follows_a_build_and_says_when_the_server_hangs_or_stops(phone, server, book):
    page, notice = phone.page, phone.page.locator("#notice")
    assert phone.open(server.url, "#G6")["turn"] == "White to play · 4 games"
    assert phone.click("#forward")["address"] == "#G6-C4"
    page.fill("#typed", "E5 C3")
    assert "White leaves the book at move 2" in phone.press("Enter")["review"][1]
    assert phone.open(server.url, "#E5")["verdict"].startswith("The book ends here")
    with Writer(book, NINE) as writer:
        writer.reserve(line("E5 C3"))
        writer.add([*games_after("E5 C3", 2, 0, engine=1), Steer("pin", line("E5 C3"), "pin", 1)])
        expect(page.locator("#moves")).to_contain_text("In play", timeout=60_000)
        expect(page.locator("#verdict")).to_contain_text("The book plays C3", timeout=60_000)
        expect(page.locator("#review")).to_contain_text("White does not leave the book.")

    psutil.Process(server.process.pid).suspend()
    page.click("#back")
    expect(notice).to_contain_text("not answering yet", timeout=60_000)
    psutil.Process(server.process.pid).resume()
    assert (phone.read()["turn"], notice.is_hidden()) == ("Black to play · 6 games", True)

    server.process.kill()
    server.process.wait()
    assert "does not answer" in phone.click("#forward")["notice"]
    for top in (0, 10_000):
        page.evaluate(f"scrollTo(0, {top})")
        assert phone.is_on_screen("#notice")
    page.goto("about:blank")
    # The browser logs each request that fails.
    phone.troubles[:] = [each for each in phone.troubles if "net::ERR" not in str(each)]
