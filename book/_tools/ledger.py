"""The ledger: every result, its verdict, and the cells that check it."""

import re
from collections.abc import Iterator
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective
from sphinx.util.nodes import make_refnode

from _tools.pages import PAPER_RESULTS, in_ledger

logger = logging.getLogger(__name__)

SOURCES = {"mg": "Misaligned gradients", "po": "Primal optimism", "beyond": "Beyond the papers"}


class Ledger(SphinxDirective):
    """Marks where the table goes. It is filled once every chapter has run."""

    def run(self) -> list[nodes.Node]:
        """Leave the mark."""
        return [nodes.container(classes=["ledger"])]


def note_checks(app: Sphinx, doctree: nodes.document) -> None:
    """Give an anchor to each cell tagged with a result, and record the evidence that it showed."""
    checks = app.env.metadata[app.env.docname]["checks"] = []
    for cell in doctree.findall(nodes.container):
        for label in filter(in_ledger, cell.get("cell_metadata", {}).get("tags", [])):
            shown = "".join(raw.astext() for raw in cell.findall(nodes.raw))
            evidence = re.findall(r'data-evidence="([^"]+)"', shown)
            if not evidence:
                logger.warning("the check of %s made no claim", label, location=cell)
            earlier = sum(check["label"] == label for check in checks)
            anchor = f"check-{label}" + (f"-{earlier + 1}" if earlier else "")
            cell["ids"].append(anchor)
            cell["classes"].append("check")
            checks.append({"label": label, "anchor": anchor, "evidence": evidence})


def fill(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Write the table, and warn of any result that lacks a statement or a check."""
    for mark in list(doctree.findall(nodes.container)):
        if "ledger" in mark["classes"]:
            mark += _table(list(_rows(app, docname)))


def _rows(app: Sphinx, here: str) -> Iterator[nodes.row]:
    stated = getattr(app.env, "proof_list", {})
    checks = [
        {**check, "docname": docname}
        for docname, metadata in sorted(app.env.metadata.items())
        for check in metadata.get("checks", [])
    ]
    others = sorted({*filter(in_ledger, stated), *(check["label"] for check in checks)})
    labels = dict.fromkeys([*PAPER_RESULTS, *others])
    for prefix, source in SOURCES.items():
        heading = nodes.entry("", nodes.paragraph("", source), morecols=2)
        yield nodes.row("", heading, classes=["source"])
        for label in (label for label in labels if label.startswith(prefix)):
            own = [check for check in checks if check["label"] == label and check["evidence"]]
            if label in stated and own:
                yield _row(app, here, stated[label], own)
            else:
                lack = "check" if label in stated else "statement"
                logger.warning("%s has no %s", label, lack, location=here)


def _row(app: Sphinx, here: str, result: dict[str, Any], checks: list[dict[str, Any]]) -> nodes.row:
    def link(docname: str, anchor: str, text: nodes.Node) -> nodes.paragraph:
        return nodes.paragraph("", "", make_refnode(app.builder, here, docname, anchor, text))

    evidence: dict[str, nodes.paragraph] = {}
    for check in checks:
        for kind in check["evidence"]:
            evidence.setdefault(kind, link(check["docname"], check["anchor"], nodes.Text(kind)))
    return nodes.row(
        "",
        nodes.entry("", link(result["docname"], result["label"], result["title"].deepcopy())),
        nodes.entry("", result["verdict"].deepcopy()),
        nodes.entry("", *evidence.values()),
    )


def _table(rows: list[nodes.row]) -> nodes.table:
    names = ["Result", "Verdict", "Checks"]
    header = nodes.row("", *(nodes.entry("", nodes.paragraph("", name)) for name in names))
    columns = [nodes.colspec(colwidth=1) for _ in names]
    group = nodes.tgroup("", *columns, nodes.thead("", header), nodes.tbody("", *rows), cols=3)
    return nodes.table("", group, classes=["colwidths-auto"])
