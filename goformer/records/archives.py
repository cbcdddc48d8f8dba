"""The record files inside folders and archives, one at a time and without unpacking to disk."""

import bz2
import gzip
import io
import lzma
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from goformer.errors import RecordError, first_line
from goformer.records.limits import MAX_ARCHIVE_NESTING, MAX_FILE_BYTES, too_large

RECORD_SUFFIXES = (".sgf", ".sgfs", ".gib", ".ngf", ".pgn", ".ugf", ".ugi")
_ARCHIVE_SUFFIXES = (".zip", ".7z", ".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".gz", ".bz2", ".xz")
_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ZIP, _SEVEN_ZIP = (b"PK\x03\x04", b"PK\x05\x06"), b"7z\xbc\xaf"
_TAR_BLOCK = 512
# zipfile raises RuntimeError for a password, and its subclass for an unknown method.
_DAMAGE = (
    *(OSError, EOFError, ValueError, RuntimeError),
    *(tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error),
)


class Entry(NamedTuple):
    """A record file's name, and its bytes or why they cannot be had."""

    name: str
    content: bytes | RecordError


OnSkip = Callable[[str], object] | None


def is_wanted(name: str) -> bool:
    """Inside folders and archives, only records and archives are read, and no hidden files."""
    base = name.rpartition("/")[2].lower()
    return base.endswith(RECORD_SUFFIXES + _ARCHIVE_SUFFIXES) and not base.startswith(".")


def wanted_files(path: Path) -> list[Path]:
    return _files(path)[0]


def _files(path: Path) -> tuple[list[Path], list[Path]]:
    """The files at `path` that are read, and those that are not, such as links to folders."""
    if not path.is_dir():
        return [path], []
    wanted, skipped = [], []
    for file in sorted(path.rglob("*")):
        if not file.is_dir() and is_wanted(file.name):
            wanted.append(file)
        elif not file.is_dir() or file.is_symlink():
            skipped.append(file)
    return wanted, skipped


def entries(path: Path, name: str, on_skip: OnSkip = None) -> Iterator[Entry]:
    """The records at `path`, in a fixed order, named from `name` down. `-` is standard input.

    `on_skip` is called with the name of each file that is passed over.
    """
    skip = on_skip or (lambda _: None)
    if str(path) == "-":
        yield from _unpack("standard input", lambda: _in_memory(sys.stdin.buffer), skip)
        return

    def label(file: Path) -> str:
        return name if file == path else str(PurePosixPath(name, *file.relative_to(path).parts))

    wanted, skipped = _files(path)
    for file in skipped:
        skip(label(file))
    for file in wanted:
        opener: Callable[[], Any] = partial(open, file, "rb")
        yield from _unpack(label(file), opener if file.is_file() else partial(_pipe, opener), skip)


def _pipe(opener: Callable[[], IO[bytes]]) -> IO[bytes]:
    with opener() as stream:
        return _in_memory(stream)


def _read(stream: IO[bytes]) -> bytes:
    # Read in pieces: asking for the whole limit at once would allocate it for every file.
    pieces, size = [], 0
    while piece := stream.read(2**16):
        pieces.append(piece)
        size += len(piece)
        _check_size(size)
    return b"".join(pieces)


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise too_large("the file", MAX_FILE_BYTES // 2**20, "MiB")


def _in_memory(stream: IO[bytes] | None, size: int = 0) -> IO[bytes]:
    assert stream
    _check_size(size)
    return io.BytesIO(_read(stream))


def _unpack(
    name: str, opener: Callable[[], IO[bytes]], skip: Callable[[str], object], depth: int = 0
) -> Iterator[Entry]:
    """What a file holds, judged by its first bytes. Damage costs only what comes after it."""
    try:
        with opener() as raw:
            head = raw.read(_TAR_BLOCK)
            raw.seek(0)
            stream = raw
            for magic, decompress in _DECOMPRESSORS.items():
                if head.startswith(magic):
                    stream = decompress(raw)
                    head = stream.read(_TAR_BLOCK)
                    stream.seek(0)
            members = _archive_reader(head)
            if members is None:
                yield Entry(name, _read(stream))
                return
            if depth >= MAX_ARCHIVE_NESTING:
                raise too_large("the nesting of archives", MAX_ARCHIVE_NESTING, "levels")
            for member, open_member in members(stream):
                if open_member and is_wanted(member):
                    yield from _unpack(f"{name}/{member}", open_member, skip, depth + 1)
                else:
                    skip(f"{name}/{member}")
    except RecordError as error:
        yield Entry(name, error)
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or f"damaged archive: {first_line(error)}"
        yield Entry(name, RecordError(cause, "unreadable file"))


Members = Iterator[tuple[str, Callable[[], IO[bytes]] | None]]  # a link cannot be opened


def _archive_reader(head: bytes) -> Callable[[IO[bytes]], Members] | None:
    if head.startswith(_ZIP):
        return _zip_members
    if head.startswith(_SEVEN_ZIP):
        return _seven_zip_members
    return _tar_members if head[257:262] == b"ustar" else None


def _zip_members(stream: IO[bytes]) -> Members:
    def load(info: zipfile.ZipInfo) -> IO[bytes]:
        with archive.open(info) as member:
            return _in_memory(member, info.file_size)

    with zipfile.ZipFile(stream) as archive:
        for info in archive.infolist():
            if not info.is_dir():
                yield info.filename, partial(load, info)


def _tar_members(stream: IO[bytes]) -> Members:
    def load(info: tarfile.TarInfo) -> IO[bytes]:
        _check_size(info.size)
        stream.seek(info.offset_data)  # several times as fast as `extractfile`
        data = stream.read(info.size)
        if len(data) < info.size:
            raise EOFError("it ends inside this file")
        return io.BytesIO(data)

    with tarfile.open(fileobj=stream, mode="r:") as archive:
        while info := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or memory grows with each file
            if not info.isdir():
                yield info.name, partial(load, info) if info.isfile() else None
        # tarfile takes a damaged or missing header for the end. A true end is a block of zeros.
        if stream.tell() < archive.offset + _TAR_BLOCK or stream.read(_TAR_BLOCK).strip(b"\0"):
            raise EOFError("it is cut short, or a header is broken")


def _seven_zip_members(stream: IO[bytes]) -> Members:
    from goformer.records.seven_zip import members

    for name, size, data in members(stream, is_wanted):
        yield name, partial(_in_memory, io.BytesIO(data), size)
