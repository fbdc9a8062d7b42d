"""A progress bar that appears only when a person is watching."""

import contextlib
import sys
from collections.abc import Callable, Iterator


def _watched() -> bool:
    if "IPython" in sys.modules:
        kernel = getattr(sys.modules["IPython"].get_ipython(), "kernel", None)
        if kernel is not None:  # only a notebook with someone at the keyboard accepts input
            return bool(kernel.get_parent().get("content", {}).get("allow_stdin"))
    return sys.stderr is not None and sys.stderr.isatty()


@contextlib.contextmanager
def progress_bar(total: int, shown: bool | None) -> Iterator[Callable[[int], object]]:
    """Yield a function that reports oracle calls. None shows a bar after a second, if watched."""
    if not (_watched() if shown is None else shown):
        yield lambda _: None
        return
    from tqdm import tqdm

    delay = 0 if shown else 1
    with tqdm(total=total, unit=" calls", unit_scale=True, leave=False, delay=delay) as bar:
        yield bar.update
