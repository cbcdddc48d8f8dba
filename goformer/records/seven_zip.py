"""The members of a 7z archive, one at a time.

py7zr pushes a solid archive's files into writers, so a thread turns that into an iterator.
"""

import io
import queue
import threading
from collections.abc import Callable, Iterator
from typing import IO

import py7zr
from py7zr.io import Py7zIO, WriterFactory

from goformer.records.limits import MAX_FILE_BYTES

# A name, the unpacked size, and the bytes if they are wanted and within the limit.
Member = tuple[str, int, bytes]


class _Abandoned(Exception):
    """The reader has stopped listening."""


class _File(Py7zIO):
    def __init__(self, name: str) -> None:
        self.name, self.content = name, io.BytesIO()

    def write(self, s: bytes | bytearray) -> int:
        return self.content.write(s)

    def read(self, size: int | None = None) -> bytes:
        return self.content.read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self.content.seek(offset, whence)

    def flush(self) -> None:
        pass

    def size(self) -> int:
        return self.content.getbuffer().nbytes


class _Relay(WriterFactory):
    """Hands each file on when py7zr asks where to write the next."""

    def __init__(self) -> None:
        self.finished: queue.Queue[Member | Exception | None] = queue.Queue(maxsize=16)
        self.abandoned = False
        self._open: _File | None = None

    def create(self, filename: str) -> _File:
        self.hand_on()
        self._open = _File(filename)
        return self._open

    def hand_on(self) -> None:
        if self.abandoned:
            raise _Abandoned
        if file := self._open:
            self.finished.put((file.name, file.size(), file.content.getvalue()))
            file.content = io.BytesIO()  # py7zr keeps every writer to the end


def members(stream: IO[bytes], is_wanted: Callable[[str], bool]) -> Iterator[Member]:
    relay = _Relay()

    def extract() -> None:
        try:
            with py7zr.SevenZipFile(stream) as archive:
                files = [f for f in archive.list() if not f.is_directory]
                targets = []
                for file in files:
                    if file.uncompressed > MAX_FILE_BYTES or not is_wanted(file.filename):
                        relay.finished.put((file.filename, file.uncompressed, b""))
                    else:
                        targets.append(file.filename)
                if targets:
                    archive.extract(targets=targets, factory=relay)
                relay.hand_on()
            relay.finished.put(None)
        except Exception as error:  # py7zr lets all kinds through on damaged input
            relay.finished.put(error)

    thread = threading.Thread(target=extract, daemon=True)
    thread.start()
    try:
        while (item := relay.finished.get()) is not None:
            if isinstance(item, Exception):
                raise OSError(str(item) or type(item).__name__)
            yield item
    finally:
        relay.abandoned = True
        while thread.is_alive():
            while not relay.finished.empty():
                relay.finished.get()
            thread.join(0.01)
