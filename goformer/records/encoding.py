"""Bytes to text, for records whose encoding is declared, undeclared or wrongly declared.

Decoding comes before parsing, because in Shift_JIS, GBK and Big5 the second byte of a character
can be a backslash or a bracket.
"""

import codecs
import re
from functools import cache

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DECLARATION = re.compile(rb"(?<![A-Z])CA\s*\[\s*([\w .:-]{1,30})\]")
_DECLARING_GAME = re.compile(rb"(?=\(\s*;[^;]{0,2000}?CA\[)")
_FOREIGN_WORDS = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][\x40-\x5a\x61-\xff ]*")
_SAMPLE = 2000  # characters that are enough to judge a decoding

# Windows programs write the superset and declare the standard.
_SUPERSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
    "big5": "cp950",
    "iso8859-1": "cp1252",
}
# For each Asian encoding: a codec, and the byte ranges in it that hold everyday characters.
_EVERYDAY = {
    "cp949": ("euc_kr", ((0xA1A1, 0xA3FE), (0xB0A1, 0xC8FE))),
    "gb18030": ("gb2312", ((0xA1A1, 0xA3FE), (0xB0A1, 0xD7FE))),
    "cp932": ("cp932", ((0x8140, 0x8396), (0x889F, 0x9872))),
    "cp950": ("cp950", ((0xA140, 0xC67E),)),
    "euc_jp": ("euc_jp", ((0xA1A1, 0xA5FE), (0xB0A1, 0xCFFE))),
}
# Korean bytes are everyday Chinese characters too. Words of Go, and common names, break the tie.
_TELLING = frozenset(
    "흑백승패단급집반불계바둑대국전김이박최정강조윤장임한오서신권황안송류홍세창호진현민영준수은는의가을"
    "黑白胜负段级目子盘围棋局赛杯先手的是不了王李张刘陈杨黄赵周吴徐孙马朱胡郭何林罗古常柯聂时江力洁小大"
    "勝負級盤圍賽張劉陳楊黃趙吳孫馬黒碁戦本因坊名人山田井藤村川野中のはをにがでしちン"
)
_LATIN = re.compile(r"[A-Za-z][À-ÖØ-öø-ÿŠšŽžŒœ]|[À-ÖØ-öø-ÿŠšŽžŒœ][A-Za-z]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


def decode(data: bytes) -> str:
    for bom, codec in _BOMS:
        if data.startswith(bom):
            return data.decode(codec, "replace")
    head = data[:200]
    if 3 * head.count(0) > len(head):
        wide = "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
        return data.decode(wide, "replace")
    if data.isascii():
        return data.decode("ascii")
    if len(set(_DECLARATION.findall(data))) > 1:  # files in several encodings, joined by `cat`
        return "".join(map(_decode_one, _DECLARING_GAME.split(data)))
    return _decode_one(data)


def _decode_one(data: bytes) -> str:
    declared = _declared(data)
    text = data.decode("utf-8", "replace")
    foreign = _NOT_ASCII.findall(text)
    damaged = text.count("\ufffd") - data.count("\ufffd".encode())
    # Other encodings seldom form three-byte UTF-8 by chance, but often form two-byte UTF-8.
    if (not damaged and declared not in _EVERYDAY) or _mostly_utf8(foreign, damaged):
        return text
    if declared and declared not in _EVERYDAY and declared != "cp1252":
        return data.decode(declared, "replace")  # nobody declares KOI8-R by mistake
    scores = {codec: _plausibility(data, codec) for codec in _EVERYDAY}
    if declared in scores:
        scores[declared] += 0.55
    best = max(scores, key=scores.__getitem__)
    if best == declared and scores[best] > 1.3:
        return data.decode(best, "replace")
    if not damaged:
        return text
    western = data.decode("cp1252", "replace")
    if 2 * len(_LATIN.findall(western)) > len(_NOT_ASCII.findall(western)) and scores[best] <= 1:
        return western
    return data.decode(best if scores[best] >= 0.7 else _guess_alphabet(data), "replace")


def _mostly_utf8(foreign: list[str], damaged: int) -> bool:
    """Fox and Tygem cut fields in the middle of a UTF-8 character, or mix in legacy fields."""
    return sum(char >= "\u3000" for char in foreign) - damaged > damaged / 2


def _declared(data: bytes) -> str | None:
    """The declared legacy codec, if Python has it and it leaves ASCII alone."""
    match = _DECLARATION.search(data)
    try:
        name = codecs.lookup(match[1].decode().strip()).name if match else None
        if (
            name
            and not name.startswith(("utf", "ascii"))
            and b"(;a]\xc0\xc0".decode(name, "replace")
        ):
            return _SUPERSETS.get(name, name) if b"(;a]".decode(name) == "(;a]" else None
    except (LookupError, ValueError):
        pass
    return None


def _plausibility(data: bytes, codec: str) -> float:
    """The share of everyday characters in the decoding, plus half the share of telling ones."""
    foreign = _NOT_ASCII.findall(data.decode(codec, "replace"))[:_SAMPLE]
    points = sum(_is_everyday(char, codec) + 0.5 * (char in _TELLING) for char in foreign)
    return (points - foreign.count("\ufffd")) / max(len(foreign), 1)


@cache
def _is_everyday(char: str, codec: str) -> bool:
    standard, ranges = _EVERYDAY[codec]
    code = int.from_bytes(char.encode(standard, "ignore"))
    return any(low <= code <= high for low, high in ranges)


def _guess_alphabet(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # The moves would drown the few words that matter.
    words = b" ".join(_FOREIGN_WORDS.findall(data)[:_SAMPLE])
    guess = from_bytes(words, cp_isolation=["cp1252", "cp1251", "koi8_r", *_EVERYDAY]).best()
    return guess.encoding if guess else "cp1252"
