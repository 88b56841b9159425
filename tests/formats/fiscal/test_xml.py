import re
from html import escape

import pytest

from lastro.formats.xml_tree import parse_xml
from tests.formats.fiscal.files import (
    CERTIFICATE,
    SIGNATURE,
    abrasf,
    abrasf_cancellation,
    authorised,
    nfe,
    nfe_event,
    nfse,
    nfse_event,
    xml,
)
from tests.formats.reading import read, refusal

DECLARED = '<?xml version="1.0" encoding="UTF-8"?>\n'
FILE = DECLARED + authorised()


@pytest.mark.parametrize(
    "content",
    [
        FILE.encode("utf-8-sig"),
        FILE.encode("cp1252"),
        FILE.encode("utf-16"),
        "\r\n" + FILE.replace("><", ">\r\n  <") + "\x1a",
        re.sub(r"<(/?)(?!ds:)(?=\w)", r"<\1n:", FILE),
        FILE.replace("100.00", "<![CDATA[ 100.00 ]]>"),
        FILE.replace("100.00", "100<!-- c -->.00"),
        "ï»¿Segue a nota:\n" + FILE,
        FILE.replace("</emit>", "<xFant><![CDATA[<table >]]></xFant></emit>"),
    ],
    ids=["bom", "1252", "utf-16", "indented", "prefixed", "cdata", "comment", "title", "html"],
)
def test_an_invoice_reads_the_same_however_it_was_saved(content):
    [record] = read(content).records
    assert record.fields == read(FILE).records[0].fields
    assert "Açúcar &amp; Cia" in record.payload


def test_documents_joined_end_to_end_are_all_read():
    assert read(FILE + DECLARED + nfe(2)).column("number") == ["1", "2"]


@pytest.mark.parametrize(
    "text",
    [
        authorised(infAdic=f"<!-- {SIGNATURE} --><Signature/>"),
        nfe_event(answer=135),
        nfse(),
        nfse_event(),
        abrasf(beside=abrasf_cancellation()),
        xml(reply=escape(abrasf_cancellation())),
    ],
    ids=range(6),
)
def test_no_record_holds_the_certificate(text):
    [record] = read(text).records
    assert CERTIFICATE in text
    assert CERTIFICATE not in repr(record)
    assert parse_xml(record.payload, "payload").children


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FILE[: FILE.index(CERTIFICATE) + 30], "line 2: this is not valid XML: the file is cut"),
        (FILE.replace("&amp;", "&"), "line 2: this is not valid XML: not well-formed"),
        (xml(DPS=xml(infDPS="") + SIGNATURE), "this is a DPS"),
        (xml(CTe=xml(infCte={"infNFe": {"chave": 1}}) + SIGNATURE), "this is a CT-e"),
        (xml(other=SIGNATURE), "this XML (<other>) holds no invoice"),
    ],
    ids=range(5),
)
def test_a_refusal_gives_the_cause_and_never_the_certificate(text, cause):
    assert cause in refusal(text)
    assert CERTIFICATE not in refusal(text)


@pytest.mark.parametrize("wrap", [str, lambda text: xml(reply=escape(text))])
def test_an_entity_reaches_no_other_file(tmp_path, wrap):
    other = tmp_path / "other"
    other.write_text("100.00")
    text = f'<!DOCTYPE NFe [<!ENTITY x SYSTEM "{other.as_uri()}">]>' + nfe(total="&x;")
    assert "line 1: it has a DOCTYPE or declares entities" in refusal(wrap(text))
