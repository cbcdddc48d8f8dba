import shutil
import socket
import threading

import pytest
import uvicorn
from helpers import required
from playwright.sync_api import expect, sync_playwright
from scripted_judge import prize_judge

from goformer import load_player
from goformer.web import create_app, roster

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def judge():
    """The policy of the server's judge and first opponent, `prizes`."""
    return prize_judge().policy


@pytest.fixture(scope="session")
def url(judge):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(roster, "load_player", lambda n: load_player(judge if n == "prizes" else n))
        app = create_app(["prizes", "patterns,seed=1"], judge="prizes")
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


def _chromium(playwright, **options):
    path = required(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    local_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    return playwright.chromium.launch(executable_path=path, args=[local_only], **options)


def _firefox(playwright, **options):
    """This channel drives an ordinary Firefox, by WebDriver BiDi."""
    path = required(shutil.which("firefox-esr"), "Firefox ESR")
    local_only = {"network.dns.disabled": True, "network.proxy.type": 0}
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=path, firefox_user_prefs=local_only, **options
    )


@pytest.fixture(scope="session")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(
    scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)]
)
def browser(request, downloads):
    with sync_playwright() as playwright:
        launch = _chromium if request.param == "chromium" else _firefox
        yield launch(playwright, downloads_path=downloads)


@pytest.fixture
def page(browser, url, downloads, request):
    """Its parameter, if any, is the width and the height of a phone."""
    phone, faults = getattr(request, "param", None), []
    width, height = phone or (1200, 850)
    context = browser.new_context(
        viewport={"width": width, "height": height}, has_touch=bool(phone)
    )
    page = context.new_page()
    page.downloads = downloads
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith((url, "file:")) or faults.append(sent.url))
    page.goto(url)
    expect(page.locator("#status")).to_have_text("Your move.")
    yield page
    context.close()
    assert not faults
