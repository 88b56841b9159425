"""Damage that knows words, values and lines, which changing single bytes seldom hits on."""

import re

_TOKEN = re.compile(rb'"[^"\n]*"|<[^<>\n]*>|[\w.:-]+|.', re.DOTALL)
_AWKWARD = [
    text.encode()
    for text in (
        *(
            "",
            " ",
            "\n",
            "\r",
            "\0",
            "\x1a",
            "\ufeff",
            "\u00a0",
            "\u2028",
            '"',
            "'",
            ",",
            ";",
            "\\",
        ),
        *("null", "true", "[]", "{}", "[[]]", "[{}]", '""', '"\\ud800"', '"\\u0000"', "&#0;", "~x"),
        *("0", "-0", "-", ".", "1e999", "1e-999", "1e99999999999999999999", "nan", "inf", "NaN"),
        *(
            "²",
            "٣",
            "½",
            "İ",
            "ß",
            "9" * 20,
            "9" * 40,
            "9" * 4400,
            "0x" + "f" * 4400,
            "x" * 300,
            "%",
        ),
        *("0000-00-00", "0001-01-01", "9999-12-31", "2026-02-30", "31/12/9999", "00000000"),
        *('"0001-01-01T00:00:00+23:59"', '"9999-12-31T23:59:59-23:59"', "Total", "Saldo", "\x1a"),
    )
] + [b"\x81", b"\xff\xfe"]


def mutated(data, random):
    for _ in range(random.choice((1, 1, 2, 3))):
        by_line = random.random() < 0.2
        parts = (data.splitlines(keepends=True) if by_line else _TOKEN.findall(data)) or [b""]
        at = random.randrange(len(parts))
        other, awkward, part = random.choice(parts), random.choice(_AWKWARD), parts[at]
        within = random.randrange(len(part) + 1)
        parts[at] = random.choice(
            (
                *(b"", other, part + other, awkward, awkward, b'"%b"' % awkward),
                part[:within] + awkward + part[within:],
                part[:within] + random.randbytes(1) + part[within + 1 :],
            )
        )
        data = b"".join(parts[: at + 1] if random.random() < 0.03 else parts)
    return data
