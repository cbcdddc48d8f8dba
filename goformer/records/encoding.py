"""Bytes to text: in the charset that a record declares, or as chardet judges its words.

Decoding comes before parsing, because in Shift_JIS, GBK and Big5 the second byte of a character
can be a backslash or a bracket.
"""

import codecs
import itertools
import json
import re

# SGF's `CA[GB2312]`, and UGF's `Lang=SJIS`.
_DECLARATION = re.compile(rb"(?:(?<![A-Z])CA\s*\[\s*|\nLang=)([\w .:-]{1,30})[\]\r\n]")
_DECLARING_GAME = re.compile(rb"(?=\(\s*;[^;]{0,2000}?CA\[)")
_FOREIGN_WORDS = re.compile(rb"[A-Za-z ]{0,20}+[\x80-\xff]{1,200}+[\\@-Z^-~]?[A-Za-z ]{0,20}+")
_SAMPLE_WORDS = 500
_ASIAN_CHARACTER = re.compile("[\u3000-\ud7ff\ue000-\uffff]")
_CUT_CHARACTER = re.compile("[\udc80-\udcff]+")

# Windows programs write the superset and declare the standard.
_SUPERSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
    "big5": "cp950",
}
_TWO_BYTE = (*_SUPERSETS.values(), "euc_jp")  # these often form UTF-8 by chance
_LIKELY = ("utf-8", *_TWO_BYTE, "koi8_r", "cp1250", "cp1251", "cp1252", "cp1254")


def decode(data: bytes) -> str:
    if (marked := json.detect_encoding(data)) != "utf-8":  # a mark, or the zeros of UTF-16 or 32
        return data.decode(marked, "replace")
    if data.isascii() and b"\x1b" not in data:  # ISO 2022 is ASCII with escapes
        return data.decode("ascii")
    is_joined = len(set(_DECLARATION.findall(data))) > 1  # files in several encodings, by `cat`
    parts = _DECLARING_GAME.split(data) if is_joined else [data]
    return "".join(part.decode(_charset(part), "replace") for part in parts)


def _charset(data: bytes) -> str:
    # The moves would drown the few words that matter.
    found = itertools.islice(_FOREIGN_WORDS.finditer(data), _SAMPLE_WORDS)
    words, declared = b"".join(word[0] for word in found), _declared(data)
    if not words:
        return declared or "ascii"
    # Editors save as UTF-8 under an old `CA`, and Fox and Tygem cut fields inside a character.
    text = words.decode("utf-8", "surrogateescape")
    cuts = len(_CUT_CHARACTER.findall(text))
    if len(_ASIAN_CHARACTER.findall(text)) > cuts or not (cuts or declared in _TWO_BYTE):
        return "utf-8"
    import chardet

    return declared or chardet.detect(words, include_encodings=_LIKELY)["encoding"] or "cp1252"


def _declared(data: bytes) -> str | None:
    """The declared codec, unless it is one that programs declare over any text, or unusable."""
    match = _DECLARATION.search(data)
    try:
        name = codecs.lookup(match[1].decode().strip() if match else "ascii").name
        keeps_ascii = b"(;a]\xc0".decode(name, "replace").startswith("(;a]")
    except (LookupError, ValueError):
        return None
    is_default = name in ("ascii", "iso8859-1", "cp1252") or name.startswith(("utf", "uni", "raw"))
    return _SUPERSETS.get(name, name) if keeps_ascii and not is_default else None
