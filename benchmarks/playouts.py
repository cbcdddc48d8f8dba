"""Playouts a second on one core, beside libEGO's own benchmark; and search on two threads."""

import re
import subprocess
from functools import partial

from common import best_of_each, best_seconds, parser

from goformer import Board, Game
from goformer.players import load_playout_policy
from goformer.search import PlayoutPolicy, TreeSearch


def libego_rate(program: str, playouts: int) -> float:
    report = subprocess.run([program, f"benchmark {playouts}"], capture_output=True).stderr
    return 1000 * float(re.findall(rb"([\d.]+) kpps\n", report)[0])


def search(policy: PlayoutPolicy, size: int, playouts: int, threads: int) -> None:
    TreeSearch(policy, threads=threads).run(Game(size=size), playouts)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--libego", nargs=2, metavar=("FOR_9", "FOR_19"), help="its two programs")
    programs = options.parse_args().libego or (None, None)
    bundled = load_playout_policy()
    for size, playouts, program in zip((9, 19), (100_000, 20_000), programs, strict=True):
        uniform, theirs = 0.0, 0.0
        for _ in range(5):  # in turns, so that a slow spell of the machine hits both
            seconds = best_seconds(partial(PlayoutPolicy().run, Board(size), playouts), 1)
            uniform = max(uniform, playouts / seconds)
            theirs = max(theirs, libego_rate(program, playouts) if program else 0)
        print(f"{size}×{size} uniform: {uniform:,.0f} playouts/s")
        if program:
            print(f"{size}×{size} libEGO: {theirs:,.0f} playouts/s; ratio {uniform / theirs:.2f}")
        playouts //= 3
        times = best_of_each(
            partial(bundled.run, Board(size), playouts),
            *(partial(search, bundled, size, playouts, threads) for threads in (1, 2)),
        )
        rate, one, two = (playouts / seconds for seconds in times)
        print(f"{size}×{size} bundled: {rate:,.0f} playouts/s")
        print(
            f"{size}×{size} search: {one:,.0f}/s, two threads {two:,.0f}/s; ratio {two / one:.2f}"
        )


if __name__ == "__main__":
    main()
