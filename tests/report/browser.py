"""The Chromium on PATH, driven by Playwright, and the Firefox on PATH, driven by Marionette."""

import os
import shutil
import socket
from contextlib import contextmanager

from tests.support.toolchain import missing, tool

FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
VIEWPORT = {"width": 1280, "height": 900}
READY = "body[data-ready]"


@contextmanager
def chromium():
    path = tool("chromium")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("playwright")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@contextmanager
def firefox(folder):
    """Its profile and its log go into `folder`."""
    path = shutil.which("firefox-esr") or tool("firefox")
    try:
        from marionette_driver.marionette import Marionette
    except ImportError:
        missing("marionette-driver")
    with socket.create_server(("127.0.0.1", 0)) as free:
        _, port = free.getsockname()
    driver = Marionette(
        bin=os.path.realpath(path),
        port=port,
        headless=True,
        prefs=FIREFOX_PREFERENCES,
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
    )
    try:
        driver.start_session()
        driver.timeout.implicit = 20
        driver.set_window_rect(**VIEWPORT)
        yield driver
    finally:
        driver.cleanup()
