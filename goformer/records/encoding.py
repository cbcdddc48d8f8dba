"""Bytes to text: by a byte order mark, as UTF-8, in the declared charset, or as chardet judges.

Decoding comes before parsing, because in Shift_JIS, GBK and Big5 the second byte of a character
can be a backslash or a bracket.
"""

import codecs
import contextlib
import itertools
import json
import re

# SGF's `CA[GB2312]`, and UGF's `Lang=SJIS`.
_DECLARATION = re.compile(rb"(?:(?<![A-Z])CA\s*\[\s*|\nLang=)([\w .:-]{1,30})[\]\r\n]")
_DECLARING_GAME = re.compile(rb"(?=\(\s*;[^;]{0,2000}?CA\[)")
_FOREIGN_WORDS = re.compile(rb"[A-Za-z ]{0,20}+[\x80-\xff]{1,200}+[\\@-Z^-~]?[A-Za-z ]{0,20}+")
_SAMPLE_WORDS = 500

# Windows programs write the superset and declare the standard.
_SUPERSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
    "big5": "cp950",
    "iso8859-1": "cp1252",
}
_TWO_BYTE = ("gb18030", "cp949", "cp932", "cp950", "euc_jp")
_LIKELY = (*_TWO_BYTE, "cp1251", "koi8_r", "cp1252", "cp1250", "cp1254")


def decode(data: bytes) -> str:
    if (marked := json.detect_encoding(data)) != "utf-8":  # a mark, or the zeros of UTF-16 or 32
        return data.decode(marked, "replace")
    if data.isascii() and b"\x1b" not in data:  # ISO 2022 is ASCII with escapes
        return data.decode("ascii")
    if len(set(_DECLARATION.findall(data))) > 1:  # files in several encodings, joined by `cat`
        parts = _DECLARING_GAME.split(data)
        return "".join(part.decode(_charset(part), "replace") for part in parts)
    return data.decode(_charset(data), "replace")


def _charset(data: bytes) -> str:
    declared = _declared(data)
    if data.isascii():
        return declared or "ascii"
    if declared not in _TWO_BYTE:  # those often form two-byte UTF-8 by chance
        with contextlib.suppress(UnicodeDecodeError):
            data.decode()
            return "utf-8"
    # The moves would drown the few words that matter.
    words = itertools.islice(_FOREIGN_WORDS.finditer(data), _SAMPLE_WORDS)
    sample = b"".join(word[0] for word in words)
    if _is_asian_utf8(sample):
        return "utf-8"
    if declared and declared != "cp1252":  # SGF's default, which programs declare over anything
        return declared
    import chardet

    return chardet.detect(sample, include_encodings=_LIKELY)["encoding"] or "cp1252"


def _is_asian_utf8(sample: bytes) -> bool:
    """Editors save as UTF-8 under an old `CA`, and Fox and Tygem cut fields inside a character."""
    text = sample.decode("utf-8", "surrogateescape")
    broken = len(re.findall("[\udc80-\udcff]+", text))
    return len(re.findall("[\u3000-\ud7ff\ue000-\uffff]", text)) > broken


def _declared(data: bytes) -> str | None:
    """The declared legacy codec, if Python has it and it leaves ASCII alone."""
    match = _DECLARATION.search(data)
    try:
        name = codecs.lookup(match[1].decode().strip() if match else "ascii").name
        keeps_ascii = b"(;a]\xc0".decode(name, "replace").startswith("(;a]")
    except (LookupError, ValueError):
        return None
    is_legacy = keeps_ascii and not name.startswith(("utf", "ascii", "unicode", "raw"))
    return _SUPERSETS.get(name, name) if is_legacy else None
