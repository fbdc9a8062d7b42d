"""A progress bar that appears only when a person is watching."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TextIO


def _screen() -> tuple[TextIO, bool]:
    """Where a bar would go, and whether a person is watching there."""
    if "IPython" in sys.modules:
        kernel = getattr(sys.modules["IPython"].get_ipython(), "kernel", None)
        if kernel is not None:
            # A notebook paints stderr red, and accepts input only with someone at the keyboard.
            return sys.stdout, bool(kernel.get_parent().get("content", {}).get("allow_stdin"))
    return sys.stderr, sys.stderr is not None and sys.stderr.isatty()


@contextlib.contextmanager
def progress_bar(total: int, shown: bool | None) -> Iterator[Callable[[int], object]]:
    """Yield a function that reports oracle calls. None shows a bar after a second, if watched."""
    screen, watched = _screen()
    if not (watched if shown is None else shown):
        yield lambda _: None
        return
    from tqdm import tqdm

    delay = 0 if shown else 1
    with tqdm(
        total=total, unit=" calls", unit_scale=True, leave=False, file=screen, delay=delay
    ) as bar:
        yield bar.update
