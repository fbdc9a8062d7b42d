"""Write the notebook that lies beside each chapter.

``python -m _tools.notebooks [PAGE ...]`` runs the chapters and stores their text outputs.
"""

import re
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import count
from os.path import relpath
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from pybtex.database import BibliographyData, parse_file

from _tools import pages

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def unrun(page: Path) -> NotebookNode:
    """Return a chapter as JupyterLab should show it, without outputs."""
    notebook = pages.read(page)
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    prose = _Prose(page)
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"
        if cell.cell_type == "markdown":
            cell.source = prose.for_jupyterlab(cell.source)
        elif {"hide-input", "solution"} & set(cell.metadata.get("tags", [])):
            cell.metadata["jupyter"] = {"source_hidden": True}
    return notebook


def store(page: Path, executed: NotebookNode) -> None:
    """Write a chapter's notebook, with the text outputs of a run."""
    notebook = unrun(page)
    for number, (cell, ran) in enumerate(zip(code(notebook), code(executed), strict=True), 1):
        if cell.source != ran.source or ran.execution_count is None:
            raise ValueError(f"{page}: code cell {number} has changed or has not run.")
        cell.execution_count = number
        cell.outputs = [_as_text(output, number) for output in ran.outputs]
    nbformat.write(notebook, page.with_suffix(".ipynb"))


def code(notebook: NotebookNode) -> list[NotebookNode]:
    """List a notebook's code cells."""
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def regenerate(page: Path) -> Path:
    """Run a chapter and write its notebook."""
    where = {"metadata": {"path": page.parent}}
    store(page, NotebookClient(unrun(page), resources=where, coalesce_streams=True).execute())
    return page


def _as_text(output: NotebookNode, number: int) -> NotebookNode:
    if output.output_type == "error":
        raise ValueError(f"Code cell {number} raised {output.ename}: {output.evalue}")
    if "data" in output:
        output.data, output.metadata = {"text/plain": output.data["text/plain"]}, {}
    if "execution_count" in output:
        output.execution_count = number
    return output


class _Prose:
    """Spells out what only Sphinx knows: JupyterLab sees one page, and no bibliography."""

    def __init__(self, page: Path) -> None:
        self.page = page
        self.statements = pages.statements()
        self.exercises = count(1)

    def for_jupyterlab(self, text: str) -> str:
        text = pages.HEADING.sub(self._heading, text)
        text = re.sub(r"\{prf:ref\}`(?:([^`]+?) *<)?([\w-]+)>?`", self._reference, text)
        text = re.sub(r"\{cite(?::(\w+))?\}`([^`]+)`", _citation, text)
        return re.sub(r"\]\(([\w./-]+)\.md\b", self._link, text)

    def _heading(self, match: re.Match[str]) -> str:
        title, verdict = match["title"], pages.options(match).get("verdict", "")
        style = {"exercise": "tip", "prf:proof": "simple"}.get(match["kind"], "note")
        if match["kind"] == "exercise":
            title = ": ".join(filter(None, [f"Exercise {next(self.exercises)}", title]))
        if verdict in pages.VERDICTS:
            title += f" ({pages.VERDICTS[verdict].lower()})"
        opening = f"{match['fence']}{{admonition}} {title or 'Proof'}"
        return f"{opening}\n:class: {style}\n:icon: false\n"

    def _reference(self, match: re.Match[str]) -> str:
        target = self.statements.get(match[2])
        if target is None:  # the build reports it
            return match[0]
        text = match[1] or pages.short_name(target.title)
        path = Path(relpath(target.page, self.page.parent)).as_posix()
        return text if target.page == self.page else f"[{text}]({path})"

    def _link(self, match: re.Match[str]) -> str:
        target = (self.page.parent / f"{match[1]}.md").resolve()
        return f"]({match[1]}.ipynb" if target in _chapters() else match[0]


def _citation(match: re.Match[str]) -> str:
    works = [_work(key.strip()) for key in match[2].split(",")]
    if match[1] == "t":
        return ", ".join(f"{names} ({year})" for names, year in works)
    return "(" + "; ".join(f"{names}, {year}" for names, year in works) + ")"


def _work(key: str) -> tuple[str, str]:
    entry = _bibliography().entries[key]
    names = [str(person.rich_last_names[0]) for person in entry.persons["author"]]
    return " and ".join(names) if len(names) < 3 else f"{names[0]} et al.", entry.fields["year"]


_chapters = cache(pages.chapters)


@cache
def _bibliography() -> BibliographyData:
    return parse_file(pages.BOOK / "references.bib")


if __name__ == "__main__":
    chosen = [Path(name).resolve() for name in sys.argv[1:]] or pages.chapters()
    with ProcessPoolExecutor() as pool:
        for done in pool.map(regenerate, chosen):
            print(done.with_suffix(".ipynb").relative_to(pages.ROOT))
