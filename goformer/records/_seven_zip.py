"""The members of a 7z archive, one at a time.

py7zr pushes a solid archive's files into writers, so a thread turns that into an iterator.
"""

import queue
import threading
from collections.abc import Callable, Iterator
from typing import IO, Any

import py7zr
from py7zr.io import BytesIOFactory, Py7zBytesIO

from goformer.records.limits import MAX_FILE_BYTES

Member = tuple[str, int, bytes]  # name, unpacked size, and the bytes if the size is in the limit


class _Abandoned(Exception):
    """The reader has stopped listening."""


class _Relay(BytesIOFactory):
    """Hands each file on when py7zr asks where to write the next."""

    def __init__(self) -> None:
        super().__init__(MAX_FILE_BYTES)
        self.finished: queue.Queue[Member | Exception | None] = queue.Queue(maxsize=16)
        self.abandoned = False
        self._open: Py7zBytesIO | None = None

    def create(self, filename: str) -> Any:
        self.hand_on()
        self._open = Py7zBytesIO(filename, MAX_FILE_BYTES)
        return self._open

    def hand_on(self) -> None:
        if self.abandoned:
            raise _Abandoned
        if file := self._open:
            file.seek(0)
            self.finished.put((file.filename, file.size(), file.read()))
            file._buffer.truncate(0)  # py7zr keeps every writer to the end


def members(stream: IO[bytes], is_wanted: Callable[[str], bool]) -> Iterator[Member]:
    relay = _Relay()

    def extract() -> None:
        try:
            with py7zr.SevenZipFile(stream) as archive:
                files = [f for f in archive.list() if is_wanted(f.filename) and not f.is_directory]
                targets = []
                for file in files:
                    if file.uncompressed > MAX_FILE_BYTES:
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
