import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from bs4 import BeautifulSoup

from mislib import notebook as nb

mpl.use("agg")

MARKUP = '<b title="x">&'


@pytest.fixture
def shown(monkeypatch):
    """Each output of a cell, as (parsed HTML, plain text)."""
    outputs = []

    def display(data, raw):
        outputs.append((BeautifulSoup(data["text/html"], "html.parser"), data["text/plain"]))

    monkeypatch.setattr("mislib.notebook.output.display", display)
    with mpl.rc_context():
        nb.setup()
        yield outputs
    plt.close("all")


def test_measured_numbers_stay_out_of_the_plain_text(shown):
    nb.at_most(0.37, 1, "claim")
    nb.table(["gap"], [[0.37]], stable=False)
    assert [plain for _, plain in shown] == ["✓ claim (simulation)", "gap"]
    assert all("0.37" in page.text for page, _ in shown)


def test_text_stays_text(shown):
    nb.check(True, MARKUP)
    nb.table([MARKUP], [[MARKUP]])
    nb.figure()
    nb.show(MARKUP, alt=MARKUP)
    nb.slider(lambda ax, value: None, [MARKUP], MARKUP, caption=MARKUP, alt=MARKUP)
    assert len(shown) == 4
    assert all(MARKUP in page.text and page.b is None for page, _ in shown)
    assert shown[2][0].img["alt"] == MARKUP


def test_a_slider_shows_one_frame_and_each_starts_clean(shown):
    def draw(ax, value):
        ax.plot([0, value])
        ax.bar([0], [value])
        ax.set(xlim=(0, 1), ylim=(0, 2))

    nb.slider(draw, [1, 2, 1], "height", caption="", alt="a line", start=1)
    frames = shown[0][0].find_all("img")
    assert ["display:none" in frame["style"] for frame in frames] == [True, False, True]
    assert frames[0]["src"] == frames[2]["src"] != frames[1]["src"]
    assert not plt.get_fignums()


def test_band_draws_the_median(shown):
    ax = nb.figure()
    nb.band(ax, [1, 2], [[0, 0], [1, 2], [100, 100]])
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), [1, 2])


def test_slack_marks_each_factor(shown):
    left, right = nb.figure(columns=2)
    nb.slack(left, {"gap": 0.5, "convexity": 1, "bound": 30})
    nb.slack(right, {"gap": [1, 2], "bound": 3}, x=[1, 2])
    assert [text.get_text() for text in left.texts] == ["0.50", "× 2.0", "× 30"]
    assert [list(line.get_ydata()) for line in right.lines] == [[1, 2], [3, 3]]


def test_mistakes_are_named(shown):
    with pytest.raises(ValueError, match="no figure"):
        nb.show("", alt="")
    with pytest.raises(ValueError, match="2 entries"):
        nb.table(["a", "b"], [[1]])
    with pytest.raises(ValueError, match="0 values"):
        nb.slider(print, [], "", caption="", alt="")
