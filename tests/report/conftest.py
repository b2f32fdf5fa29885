import pytest

from tests.report.browser import READY, VIEWPORT, chromium
from tests.support.cli import memprof


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched.new_context(viewport=VIEWPORT)


@pytest.fixture
def report(browser, tmp_path):
    """Writes a report and opens it. Any console message or request then fails the test."""
    path, faults = tmp_path / "report.html", []
    page = browser.new_page()
    page.set_default_timeout(10_000)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", lambda r: r.url.startswith(path.as_uri()) or faults.append(r.url))

    def open_report(*words, at="", ready=READY):
        page.stderr = memprof("report", *words, "-o", path).stderr
        if page.url != "about:blank":
            page.goto("about:blank")  # or a second report would only change the fragment
        page.goto(f"{path.as_uri()}#{at}")
        page.wait_for_selector(ready)
        return page

    yield open_report
    page.close()
    assert not faults
