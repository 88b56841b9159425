"""Fiscal documents: NF-e, NFC-e, national and ABRASF NFS-e, and their events."""

import re
from collections.abc import Iterator
from pathlib import Path

from lastro.core.errors import InputError
from lastro.formats.documents import capped, document_head, document_text
from lastro.formats.fiscal.abrasf import abrasf_documents
from lastro.formats.fiscal.document import Document
from lastro.formats.fiscal.nfe import nfe_documents
from lastro.formats.fiscal.nfe_events import nfe_event_documents
from lastro.formats.fiscal.nfse import nfse_documents
from lastro.formats.records import INVOICES, Reading, Record
from lastro.formats.xml_tree import Node, parse_xml

_MAX_WRAPPINGS = 2
_MARKUP = re.compile(r"<(\?xml|!|[A-Za-z_][\w.:-]*[\s>/])", re.IGNORECASE)
_FISCAL = re.compile(r"<(\w+:)?(infNFe|infNFSe|InfNfse|infEvento|infPedReg|Confirmacao)\b")
_SPREADSHEET = re.compile(r"<(html|table|(\w+:)?Workbook)[\s>]", re.IGNORECASE)
_NOT_INVOICES = {
    "infDPS": "a DPS, which only asks for an invoice: export the NFS-e itself",
    "InfRps": "an RPS, which only asks for an invoice: export the NFS-e itself",
    "Rps": "an RPS, which only asks for an invoice: export the NFS-e itself",
    "resNFe": "only the summary of an NF-e: download the whole document",
    "docZip": "a distribution reply with packed documents: send the documents unpacked",
    "infCte": "a CT-e, which Lastro does not read",
    "infMDFe": "an MDF-e, which Lastro does not read",
    "infInut": "the voiding of unused numbers, not an invoice",
    "ChaveNFe": "in the city of São Paulo's own NFS-e format: export the national NFS-e",
}


def read_fiscal_file(path: Path, name: str) -> Reading | None:
    """None if the file is not XML. Other XML is refused here, where no message quotes its text."""
    head = document_head(path)
    # A mail program or a wrong encoding may have left a few words before the markup.
    before, mark, rest = head.partition("<")
    if _FISCAL.search(head):
        is_xml = _MARKUP.match(mark + rest) and not re.search(r'[{\[";\t]', before)
    else:
        is_xml = _MARKUP.match(head) and not _SPREADSHEET.search(head)
    if not is_xml:
        return None
    roots = list(_unwrapped(parse_xml(document_text(path, name), name), name, _MAX_WRAPPINGS))
    readers = (nfe_documents, nfe_event_documents, nfse_documents, abrasf_documents)
    documents = [document for root in roots for read in readers for document in read(root)]
    if not documents:
        raise _refusal(roots, name)
    records = [
        Record(number, document.payload, document.values.fields, document.values.problem)
        for number, document in enumerate(documents, start=1)
    ]
    return Reading(INVOICES, documents[0].format, lambda: records, warnings=_warnings(documents))


def _unwrapped(root: Node, name: str, depth: int) -> Iterator[Node]:
    """The tree, and those that a SOAP reply carries in it as escaped text."""
    yield root
    for node in root.walk() if depth else ():
        text = node.content.strip()
        if text.startswith("<") and _FISCAL.search(text):
            yield from _unwrapped(parse_xml(text, name, node.line), name, depth - 1)


def _refusal(roots: list[Node], name: str) -> InputError:
    for node in (node for root in roots for node in root.walk()):
        if node.name in _NOT_INVOICES:
            return InputError(name, node.line, f"this is {_NOT_INVOICES[node.name]}")
    named = "".join(f" (<{node.name}>)" for node in roots[0].children[:1])
    return InputError(name, None, f"this XML{named} holds no invoice, fiscal event or statement")


def _warnings(documents: list[Document]) -> tuple[str, ...]:
    return capped(
        f"line {each.values.line}: {what}" for each in documents for what in each.warnings
    )
