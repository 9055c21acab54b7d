"""A real browser on a server that runs in this process, so that the models are loaded once."""

import shutil
import socket
import threading
from contextlib import contextmanager

import uvicorn
from playwright.sync_api import expect, sync_playwright
from support import eventually

from rootwise.server.app import create_app
from rootwise.server.options import Options

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def serving(memory, demo=None):
    """Yields the server's address."""
    server = uvicorn.Server(uvicorn.Config(create_app(memory, Options("ana", demo=demo)), log_level="error", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            eventually(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        expect.set_options(timeout=30_000)
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@contextmanager
def tab(browser, url, **options):
    """It fails on a script's error, an alert, a breach of the security policy or a request to another host."""
    page, faults = browser.new_page(base_url=url, **options), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: request.url.startswith((url, "blob:")) or faults.append(request.url))
    try:
        yield page
    finally:
        page.close()
    assert not faults


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def follow(within, name):
    within.get_by_role("link", name=name).first.click()


def hold(page, pattern):
    """Keeps matching requests waiting. The caller lets each one go, or fails it."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def drop(page, files):
    transfer = page.evaluate_handle(
        """files => {
            const transfer = new DataTransfer();
            for (const [name, text] of Object.entries(files)) transfer.items.add(new File([text], name));
            return transfer;
        }""",
        files,
    )
    page.dispatch_event("body", "drop", {"dataTransfer": transfer})
