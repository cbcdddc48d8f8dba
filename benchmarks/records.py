"""Reading tar archives of SGF: agreement with sgfmill, speed beside it, and scaling."""

import io
import itertools
import multiprocessing
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from common import parser, peak_megabytes
from sgfmill import sgf, sgf_moves

from goformer import RecordError, build_dataset, parse_games
from goformer.records.sgf_writer import sgfmill_point


def files(archives: list[str]) -> Iterator[bytes]:
    for path in archives:
        with tarfile.open(path) as archive:
            for member in archive:
                if file := archive.extractfile(member):
                    yield file.read()


def pack(records: list[bytes], path: Path) -> Path:
    with tarfile.open(path, "w:xz", preset=1) as archive:
        for number, data in enumerate(records):
            member = tarfile.TarInfo(f"{number}.sgf")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def replay_with_sgfmill(records: list[bytes]) -> None:
    for data in records:
        try:
            board, moves = sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_bytes(data))
            for color, point in moves:
                if point:
                    board.play(*point, color)
        except ValueError:
            continue


def sgfmill_rate(records: list[bytes]) -> float:
    """Games a second of CPU, in one long pass: a best of short ones would miss the noise."""
    start = time.process_time()
    replay_with_sgfmill(records)
    return len(records) / (time.process_time() - start)


def compare(data: bytes) -> str:
    try:
        game = next(parse_games(data))
    except RecordError as error:
        return f"refused: {error.cause}"
    try:
        board, moves = sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_bytes(data))
    except ValueError:
        return "read, though sgfmill refuses it"
    setup = {("b", sgfmill_point(p, game.size)) for p in game.setup_black}
    setup |= {("w", sgfmill_point(p, game.size)) for p in game.setup_white}
    ours = [(color.lower(), sgfmill_point(point, game.size)) for color, point in game.moves]
    return "same" if (setup, ours) == (set(board.list_occupied_points()), moves) else "different"


def timed_build(archive: Path) -> tuple[float, float]:
    """Seconds and peak megabytes, on one core."""
    next(parse_games("1. Aa"))  # loads the compiled rules
    start = time.perf_counter()
    build_dataset(archive, archive.with_suffix(".out"), workers=1, progress=False)
    return time.perf_counter() - start, peak_megabytes()


def command_cpu_seconds(archives: list[str], output: Path, workers: int) -> float:
    """Of `goformer data build`, with the start of each process."""
    before = os.times()
    build = ["data", "build", *archives, "-o", str(output), "--workers", str(workers)]
    subprocess.run([sys.executable, "-m", "goformer", *build], check=True, capture_output=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def time_command(archives: list[str], records: list[bytes]) -> None:
    """sgfmill runs before and after each build, since a machine's speed drifts."""
    after = sgfmill_rate(records[::30])
    for workers in 1, 2:
        with tempfile.TemporaryDirectory() as scratch:
            seconds = command_cpu_seconds(archives, Path(scratch, "whole"), workers)
        before, after = after, sgfmill_rate(records[::30])
        theirs = (before + after) / 2
        print(
            f"The whole command, --workers {workers}: {seconds:.1f} s of CPU; "
            f"sgfmill {theirs:.0f} games/s; ratio {len(records) / seconds / theirs:.1f}"
        )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("archives", nargs="+")
    options.add_argument("--agreement", action="store_true", help="compare every game instead")
    options.add_argument("--command", action="store_true", help="time only the whole command")
    arguments = options.parse_args()
    if arguments.agreement:
        print(dict(Counter(map(compare, files(arguments.archives)))))
        return
    records = list(itertools.islice(files(arguments.archives), 100_000))
    if arguments.command:
        time_command(arguments.archives, records)
        return
    sample = records[::10]
    theirs = sgfmill_rate(sample)
    print(f"sgfmill, parse and replay from memory: {theirs:,.0f} games/s")
    with tempfile.TemporaryDirectory() as scratch:
        for part in sample, records:
            archive = pack(part, Path(scratch, f"{len(part)}.txz"))
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                seconds, megabytes = fresh.submit(timed_build, archive).result()
            rate = len(part) / seconds
            print(
                f"{len(part):,} games, archive to Parquet: {seconds:.1f} s, {megabytes:.0f} MB, "
                f"{rate:,.0f} games/s; ratio {rate / theirs:.1f}"
            )
    time_command(arguments.archives, records)


if __name__ == "__main__":
    main()
