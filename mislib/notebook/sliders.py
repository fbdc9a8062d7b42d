"""A slider over pictures drawn in advance, which needs neither a kernel nor a network."""

import html
from collections.abc import Callable, Iterable
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from mislib.notebook.figures import figure, framed, picture
from mislib.notebook.output import emit, markup, rounded

# An inline handler, because JupyterLab loads none of the book's scripts.
_ON_INPUT = (
    "const box = this.closest('figure');"
    "box.querySelectorAll('img').forEach((frame, i) =>"
    " frame.style.display = i == this.value ? '' : 'none');"
    "const text = this.dataset.values.split('\\n')[this.value];"
    "box.querySelector('output').textContent = text;"
    "this.setAttribute('aria-valuetext', text);"
)


def slider(
    draw: Callable[[Any, Any], object],
    values: Iterable[Any],
    label: str,
    *,
    caption: str,
    alt: str,
    start: int = 0,
    **layout: Any,
) -> None:
    """Show one picture for each value, and a slider that chooses between them.

    Parameters
    ----------
    draw : callable
        ``draw(ax, value)`` draws one frame. Fix the axes' limits in it, so that they stand still.
    values : iterable
        The slider's positions. Floats are shown to three digits, and strings as they are.
    label : str
        What the slider sets. Text between dollars is mathematics.
    caption, alt : str
        As for `show`.
    start : int
        The index of the value that is shown first.
    **layout
        Passed to `figure`, for instance ``columns=2``.
    """
    positions = list(values)
    if not 0 <= start < len(positions):
        raise ValueError(f"start={start} is not an index into {len(positions)} values.")
    texts = [rounded(value, 3) for value in positions]
    axes, drawing = figure(**layout), plt.gcf()
    plt.close(drawing)
    frames = []
    for index, value in enumerate(positions):
        for ax in drawing.axes:
            _wipe(ax)
        draw(axes, value)
        frames.append(picture(drawing, f"{alt} ({texts[index]})", dpi=132, hidden=index != start))
        drawing.set_layout_engine("none")  # later frames keep the first one's layout
    emit(framed("".join(frames) + _control(label, texts, start), caption), f"[Slider: {alt}]")


def _wipe(ax: Axes) -> None:
    """Remove what was drawn but keep the ticks, which cost more to make than the rest."""
    for group in (ax.lines, ax.collections, ax.patches, ax.texts, ax.images, ax.artists):
        for artist in list(group):
            artist.remove()
    ax.containers.clear()
    ax.set_prop_cycle(None)
    ax.relim()


def _control(label: str, texts: list[str], start: int) -> str:
    listed, first = html.escape("\n".join(texts)).replace("\n", "&#10;"), html.escape(texts[start])
    return (
        '<label class="slider" style="display:flex;gap:.8em;align-items:center;max-width:38em">'
        f"<span>{markup(label)}</span>"
        f'<input type="range" min="0" max="{len(texts) - 1}" value="{start}" autocomplete="off" '
        f'style="flex:1;min-width:6em" data-values="{listed}" aria-valuetext="{first}" '
        f'oninput="{_ON_INPUT}" '
        'data-lm-suppress-shortcuts="true">'  # or JupyterLab takes the arrow keys
        f'<output style="min-width:{max(map(len, texts))}ch">{first}</output></label>'
    )
