"""Short ways to write fiscal documents."""

ISSUER = "12ABC34501DE35"
CERTIFICATE = "TUlJRmFrZUNlcnRpZmljYXRl"
SIGNATURE = (
    '<ds:Signature xmlns:ds="http://www.w3.org/2000/09/xmldsig#"><ds:SignatureValue>'
    f"{CERTIFICATE}</ds:SignatureValue><ds:KeyInfo><ds:X509Data><ds:X509Certificate>{CERTIFICATE}"
    "</ds:X509Certificate></ds:X509Data></ds:KeyInfo></ds:Signature>"
)
NFSE_KEY = f"355030812{ISSUER}{1:013}2607{5:09}0"


def xml(**elements):
    """A dict is an element's children, and a list repeats the element."""
    return "".join(
        f"<{name}>{xml(**item) if isinstance(item, dict) else item}</{name}>"
        for name, value in elements.items()
        for item in (value if isinstance(value, list) else [value])
    )


def key(number=1, model=55):
    body = f"352607{ISSUER}{model}001{number:09}112345678"
    weights = "4329876543298765432987654329876543298765432"
    rest = sum((ord(c) - 48) * int(w) for c, w in zip(body, weights, strict=True)) % 11
    return body + str(0 if rest < 2 else 11 - rest)


def nfe(number=1, *, total="100.00", model=55, environment=1, totals=None, **groups):
    ide = {"mod": model, "serie": 1, "nNF": number, "dhEmi": "2026-07-01T23:30:00-03:00"}
    ide |= {"tpNF": 1, "tpAmb": environment, "finNFe": 1}
    usual = {"ide": ide, "emit": {"CNPJ": ISSUER, "xNome": "Açúcar &amp; Cia"}}
    usual["total"] = {"ICMSTot": {"vNF": total}} | (totals or {})
    return (
        f'<NFe xmlns="http://www.portalfiscal.inf.br/nfe"><infNFe Id="NFe{key(number, model)}">'
        f"{xml(**usual | groups)}</infNFe>{SIGNATURE}</NFe>"
    )


def protocol(number=1, code=100, environment=1):
    said = {"tpAmb": environment, "chNFe": key(number), "nProt": 135, "cStat": code}
    return xml(protNFe={"infProt": said})


def authorised(number=1, **parts):
    return xml(nfeProc=nfe(number, **parts) + protocol(number))


def nfe_event(number=1, code=110111, *, answer=None, environment=1, detail="", receipt=7):
    subject = {"tpAmb": environment, "chNFe": key(number), "tpEvento": code, "nSeqEvento": 1}
    asked = subject | {"CNPJ": ISSUER, "dhEvento": "2026-07-02T10:00:00-03:00", "detEvento": detail}
    request = xml(evento=xml(infEvento=asked) + SIGNATURE)
    said = subject | {"cStat": answer, "dhRegEvento": "2026-07-02T10:00:05-03:00", "nProt": receipt}
    return xml(procEventoNFe=request + xml(retEvento={"infEvento": said})) if answer else request


def nfse(access_key=NFSE_KEY, **declared):
    usual = {"tpAmb": 1, "dhEmi": "2026-07-01T09:00:00-03:00", "dCompet": "2026-06-30"}
    usual |= {"toma": {"CPF": "12345678909"}, "valores": {"vServPrest": {"vServ": "1000.00"}}}
    taxes = {"gIBS": {"vIBSTot": "1.00"}, "gCBS": {"vCBS": "9.00"}, "vTotNF": "885.00"}
    body = xml(
        nNFSe=1,
        cStat=107,
        emit={"CNPJ": ISSUER},
        valores={"vTotalRet": "115.00", "vLiq": "885.00"},
        IBSCBS={"valores": {"vBC": "1.00"}, "totCIBS": taxes},
        DPS=xml(infDPS=usual | declared) + SIGNATURE,
    )
    return f'<NFSe><infNFSe Id="NFS{access_key}">{body}</infNFSe>{SIGNATURE}</NFSe>'


def nfse_event(code="e101101", *, registered=True):
    asked = {"tpAmb": 1, "dhEvento": "2026-07-03T10:00:00-03:00", "chNFSe": NFSE_KEY, code: ""}
    request = xml(pedRegEvento=xml(infPedReg=asked) + SIGNATURE)
    return xml(evento={"infEvento": request}) if registered else request


def abrasf(number=279, *, beside="", city=4106902, **more):
    """Version 2.04."""
    values = {"ValorServicos": "1500", "ValorIr": "22.5", "ValorIss": "75.00"}
    declared = {"Rps": {"IdentificacaoRps": {"Numero": 9}}, "Competencia": "2026-06-01"}
    declared |= {"Servico": {"Valores": values, "IssRetido": 1}}
    declared |= {"Prestador": {"CpfCnpj": {"Cnpj": "12.ABC.345/01DE-35"}}}
    invoice = xml(
        PrestadorServico={"Endereco": {"Numero": 10}},
        Numero=number,
        DataEmissao="2026-07-01T14:30:00",
        ValoresNfse={"ValorLiquidoNfse": "1402.50"},
        OrgaoGerador={"CodigoMunicipio": city},
        DeclaracaoPrestacaoServico=xml(InfDeclaracaoPrestacaoServico=declared) + SIGNATURE,
        **more,
    )
    return xml(CompNfse=xml(Nfse={"InfNfse": invoice}) + beside)


def abrasf_request(number=279):
    named = {"Numero": number, "CpfCnpj": {"Cnpj": ISSUER}, "CodigoMunicipio": 4106902}
    return xml(Pedido=xml(InfPedidoCancelamento={"IdentificacaoNfse": named}) + SIGNATURE)


def abrasf_cancellation(number=279):
    confirmed = abrasf_request(number) + xml(DataHora="2026-07-03T10:00:00")
    return xml(NfseCancelamento={"Confirmacao": confirmed})
