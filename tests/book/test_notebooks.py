"""The stored notebooks are the chapters, run in full. `make notebooks` rewrites them."""

import nbformat
import pytest

from _tools import notebooks, pages

each_chapter = pytest.mark.parametrize(
    "page", pages.chapters(), ids=lambda page: f"{page.parent.name}/{page.stem}"
)


def stored(page):
    return nbformat.read(page.with_suffix(".ipynb"), as_version=4)


def inputs(notebook):
    return [(cell.id, cell.cell_type, cell.source, cell.metadata) for cell in notebook.cells]


@each_chapter
def test_the_notebook_matches_its_source(page):
    assert inputs(stored(page)) == inputs(notebooks.unrun(page))


@each_chapter
def test_nbval_compares_every_cell(page):
    """nbval would pass a cell that was saved unrun, or that asks to be excused."""
    for number, cell in enumerate(notebooks.code(stored(page)), 1):
        assert cell.execution_count == number
        marks = f"{cell.source} {cell.metadata}".lower()
        assert "nbval" not in marks
        assert "raises-exception" not in marks


def test_every_page_and_notebook_is_in_the_contents():
    def found(pattern):
        return {file for file in pages.BOOK.rglob(pattern) if file.parent.name[0] != "."}

    assert found("*.md") == set(pages.contents())
    assert found("*.ipynb") == {page.with_suffix(".ipynb") for page in pages.chapters()}
