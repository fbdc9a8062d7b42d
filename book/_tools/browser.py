"""Open every built page in Chromium, from ``file://``, and report what is wrong with it.

``python -m _tools.browser FOLDER`` fails on a maths error, an undefined macro, a script error,
a missing file, a dead slider, or a request to the outside.
"""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, Route, sync_playwright

# MathJax draws an undefined macro in red and raises nothing, so read its MathML.
PROBLEMS = """async () => {
    await window.MathJax?.startup?.promise;
    const all = selector => [...document.querySelectorAll(selector)];
    const dead = slider => {
        const frames = slider.closest('figure').querySelectorAll('img'), start = slider.value;
        const move = to => { slider.value = to; slider.dispatchEvent(new Event('input')); };
        const other = start == 0 ? slider.max : 0;
        move(other);
        const stuck = frames[other].style.display == 'none';
        move(start);
        return stuck;
    };
    return [
        ...all('mjx-merror').map(e => 'maths error: ' + e.dataset.mjxError),
        ...all('mtext[mathcolor=red]').map(e => 'undefined macro: ' + e.textContent),
        ...all('article .math').filter(e => !e.querySelector('mjx-container'))
            .map(e => 'maths not typeset: ' + e.textContent),
        ...all('.slider input').filter(dead).map(e => 'dead slider: ' + e.parentNode.textContent),
    ];
}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    """Start the Chromium on the PATH, or else Playwright's own."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def problems(tab: Page, file: Path) -> list[str]:
    """Load a file in a fresh tab, and list its faults."""
    found: list[str] = []

    def refuse(route: Route) -> None:
        found.append(f"outside request: {route.request.url}")
        route.abort()

    tab.route(lambda url: not url.startswith(("file:", "data:")), refuse)
    tab.on("pageerror", lambda error: found.append(f"script error: {error.message}"))
    tab.on("requestfailed", lambda request: found.append(f"failed to load: {request.url}"))
    tab.goto(file.resolve().as_uri(), timeout=120_000)
    found.extend(tab.evaluate(PROBLEMS))
    return found


def main(folder: Path) -> int:
    """Check every page under a folder, and return an exit status."""
    files = sorted([*folder.glob("book/**/*.html"), *folder.glob("search.html")])
    faults = 0
    with chromium() as browser:
        for file in files:
            with browser.new_page() as tab:
                for problem in problems(tab, file):
                    print(f"{file}: {problem}")
                    faults += 1
    print(f"{len(files)} pages, {faults} problems")
    return int(faults > 0 or not files)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
