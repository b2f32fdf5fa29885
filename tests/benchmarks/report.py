"""`memprof report` and `export` against `llvm-profdata-22 show`, and the page in Chromium.

Run `python -m tests.benchmarks.report PROFILE BINARY`. memprof gets the binary's whole folder.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from tests.benchmarks.measure import MEMPROF, compare, run_once
from tests.report.browser import READY, VIEWPORT, chromium
from tests.support.toolchain import tool

LARGEST_PAGE, LONGEST_DRAWING = 5e6, 2  # the targets, in bytes and seconds

# The second frame starts once the first, which holds the graph, has been painted.
_SECONDS_TO_PAINT = """async () => {
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  return performance.now() / 1000;
}"""


def seconds_to_draw(context, url):
    """On the clock, and of CPU in the page's main thread."""
    page = context.new_page()
    session = context.new_cdp_session(page)
    session.send("Performance.enable")
    page.goto(url)
    page.wait_for_selector(READY)
    seconds = page.evaluate(_SECONDS_TO_PAINT)
    metrics = {m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]}
    page.close()
    return seconds, metrics["ThreadTime"]


def fragments(context, url):
    """Each view that the page has, the flame graph both ways, and the largest panel there is."""
    page = context.new_page()
    page.goto(url)
    views = page.locator("nav button").evaluate_all("tabs => tabs.map(tab => tab.dataset.view)")
    found = [f"view={view}" for view in views] + ["view=flame&flame.direction=up"]
    if page.locator("#through").count():
        found += [f"view={view}&mode=direct" for view in ("flame", "sites")]
    page.close()
    return [*found, "view=flame&open.pick=all"]


def verdict(figure, target):
    return "met" if figure < target else "MISSED"


def time_drawing(file):
    size = file.stat().st_size
    print(f"The page has {size / 1e6:.2f} MB: {verdict(size, LARGEST_PAGE)}.\n")
    print(f"| opened at | drawn after s | CPU s | within {LONGEST_DRAWING} s |\n|---|--:|--:|---|")
    with chromium() as browser:
        context = browser.new_context(viewport=VIEWPORT)
        for fragment in fragments(context, file.as_uri()):
            times = [seconds_to_draw(context, f"{file.as_uri()}#{fragment}") for _ in range(3)]
            wall, cpu = map(statistics.median, zip(*times, strict=True))
            print(f"| `#{fragment}` | {wall:.2f} | {cpu:.2f} | {verdict(wall, LONGEST_DRAWING)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profile", type=Path)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--page-only", action="store_true", help="time no command")
    args = parser.parse_args()
    inputs = [args.profile, "-b", args.binary.parent]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        page = folder / "report.html"
        report = [*MEMPROF, "report", *inputs, "-o", page]
        if args.page_only:
            run_once(report)
        else:
            show = [tool("llvm-profdata", 22), "show", "--memory", args.profile]
            commands = {
                "llvm-profdata-22 show": [*show, "--profiled-binary", args.binary],
                "memprof report": report,
            }
            for kind in ("pprof", "folded", "csv"):
                words = ["export", *inputs, "--format", kind, "-o", folder / kind]
                commands[f"memprof export --format {kind}"] = [*MEMPROF, *words]
            compare(commands)
            for file in sorted(set(folder.iterdir()) - {page}):
                print(f"{file.name}: {file.stat().st_size / 1e6:.2f} MB")
        time_drawing(page)


if __name__ == "__main__":
    main()
