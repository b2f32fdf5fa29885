"""`memprof report` and `export` against `llvm-profdata-22 show`, and the page in Chromium.

Run `python -m tests.benchmarks.report PROFILE BINARY`. memprof gets the binary's whole folder.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from tests.benchmarks.measure import MEMPROF, compare
from tests.report.browser import READY, VIEWPORT, chromium
from tests.support.toolchain import tool

# The second frame starts once the first, which holds the graph, has been painted.
_SECONDS_TO_PAINT = """async () => {
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  return performance.now() / 1000;
}"""


def seconds_to_draw(browser, url):
    """On the clock, and of CPU in the page's own process."""
    page = browser.new_page(viewport=VIEWPORT)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")
    page.goto(url)
    page.wait_for_selector(READY)
    seconds = page.evaluate(_SECONDS_TO_PAINT)
    metrics = {m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]}
    page.close()
    return seconds, metrics["ProcessTime"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profile", type=Path)
    parser.add_argument("binary", type=Path)
    args = parser.parse_args()
    inputs = [args.profile, "-b", args.binary.parent]
    show = [tool("llvm-profdata", 22), "show", "--memory", args.profile]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        page = folder / "report.html"
        commands = {
            "llvm-profdata-22 show": [*show, "--profiled-binary", args.binary],
            "memprof report": [*MEMPROF, "report", *inputs, "-o", page],
        }
        for kind in ("pprof", "folded", "csv"):
            words = ["export", *inputs, "--format", kind, "-o", folder / kind]
            commands[f"memprof export --format {kind}"] = [*MEMPROF, *words]
        compare(commands)
        for file in sorted(folder.iterdir()):
            print(f"{file.name}: {file.stat().st_size / 1e6:.2f} MB")
        with chromium() as browser:
            for view in ("direction=down", "direction=up", "view=plot", "view=sites"):
                times = [seconds_to_draw(browser, f"{page.as_uri()}#{view}") for _ in range(3)]
                wall, cpu = map(statistics.median, zip(*times, strict=True))
                print(f"#{view}: drawn {wall:.2f} s after opening, in {cpu:.2f} s of CPU")


if __name__ == "__main__":
    main()
