"""The errata and the front page agree with the verdicts in the chapters."""

import pytest

from _tools import pages

WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905


def results(verdict):
    headings = (
        h for page in pages.pages() for h in pages.HEADING.finditer(page.read_text("utf-8"))
    )
    return [o["label"] for o in map(pages.options, headings) if o.get("verdict") == verdict]


@pytest.mark.parametrize(
    ("verdict", "heading"),
    [("statement repaired", "False statements"), ("proof repaired", "Repairable proofs")],
)
def test_every_repair_is_in_its_section_of_the_errata(verdict, heading):
    errata = (pages.BOOK / "errata.md").read_text("utf-8")
    section = errata.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    assert results(verdict)
    assert [label for label in results(verdict) if f"`{label}`" not in section] == []


@pytest.mark.parametrize(
    ("verdict", "phrase"),
    [
        ("true", "are true as stated"),
        ("proof repaired", "are true with a repaired proof"),
        ("statement repaired", "need a repaired statement"),
    ],
)
def test_the_front_page_counts_the_verdicts(verdict, phrase):
    front = " ".join((pages.BOOK / "index.md").read_text("utf-8").split())
    assert f"{WORDS[len(results(verdict))]} {phrase}" in front
