"""Headless browser fixtures. Any console error, script dialog or external request fails a test.

The browser is Chromium, or the installed Firefox if TEST_BROWSER=firefox.
"""

import contextlib
import os
import shutil
import subprocess
import sys

import pytest

_BROWSER = os.environ.get("TEST_BROWSER", "chromium")
_EXECUTABLES = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
# Settings that Playwright cannot apply to a stock Firefox: constant focus, no back-forward cache, and a dark theme.
_FIREFOX_PREFERENCES = {
    "focusmanager.testmode": True,
    "browser.sessionhistory.max_total_viewers": 0,
    "layout.css.prefers-color-scheme.content-override": 0,
}
_TIMEOUT_MILLISECONDS = 60_000


@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, _EXECUTABLES[_BROWSER])), None)
    if executable is None:
        pytest.skip(
            f"the browser tests need {_BROWSER} on PATH (Debian: apt-get install {_EXECUTABLES[_BROWSER][0]})"
        )
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=_TIMEOUT_MILLISECONDS)
    with sync_playwright() as playwright:
        options = (
            {"channel": "moz-firefox", "firefox_user_prefs": _FIREFOX_PREFERENCES}
            if _BROWSER == "firefox"
            else {}
        )
        yield getattr(playwright, _BROWSER).launch(executable_path=executable, **options)


@contextlib.contextmanager
def _run_server(graph):
    command = [sys.executable, "-m", "senticgraph", "serve", "--port=0", f"--store={graph.store.path}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stderr if line.startswith("Serving")).split()[1]
        finally:
            server.terminate()
            log = server.stderr.read()
    assert "Traceback" not in log, log


@pytest.fixture(scope="module")
def sample_site(browser, sample_graph):
    """The URL of a server over the sample. Tests must not write to it."""
    with _run_server(sample_graph) as url:
        yield url


@pytest.fixture
def empty_site(browser, graph):
    """The URL of a server over `graph`. List it before `open_site`, so that the server stops after the page closes."""
    with _run_server(graph) as url:
        yield url


@pytest.fixture
def open_site(browser):
    """A function that opens `url` in a new page. `allow_client_errors` permits logged 40x responses."""
    errors, contexts = [], []

    def open_page(url, *, allow_client_errors=False, **options):
        def record_console_error(message):
            if message.type == "error" and not (allow_client_errors and "status of 40" in message.text):
                errors.append(message.text)

        def block_request(route):
            errors.append(f"external request: {route.request.url}")
            route.abort()

        contexts.append(browser.new_context(base_url=url, **options))
        contexts[-1].route(lambda request_url: not request_url.startswith(url), block_request)
        page = contexts[-1].new_page()
        page.set_default_timeout(_TIMEOUT_MILLISECONDS)
        page.on("console", record_console_error)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("dialog", lambda dialog: (errors.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.goto("/")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
