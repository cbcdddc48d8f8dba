"""Playouts a second on one core, beside libEGO's own benchmark; and search on two threads."""

import re
import subprocess
from functools import partial

from common import best_seconds, parser

from goformer import Board, Game
from goformer.players import load_playout_policy
from goformer.search import PlayoutPolicy, TreeSearch


def libego_rate(program: str, playouts: int) -> float:
    runs = [
        subprocess.run([program, f"benchmark {playouts}"], capture_output=True) for _ in range(3)
    ]
    return 1000 * max(float(re.findall(rb"([\d.]+) kpps\n", run.stderr)[0]) for run in runs)


def search(policy: PlayoutPolicy, size: int, playouts: int, threads: int) -> None:
    TreeSearch(policy, threads=threads).run(Game(size=size), playouts)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--libego", nargs=2, metavar=("FOR_9", "FOR_19"), help="its two programs")
    programs = options.parse_args().libego or (None, None)
    bundled = load_playout_policy()
    for size, playouts, program in zip((9, 19), (30_000, 6_000), programs, strict=True):
        uniform = playouts / best_seconds(partial(PlayoutPolicy().run, Board(size), playouts))
        print(f"{size}×{size} uniform: {uniform:,.0f} playouts/s")
        if program:
            theirs = libego_rate(program, playouts)
            print(f"{size}×{size} libEGO: {theirs:,.0f} playouts/s; ratio {uniform / theirs:.2f}")
        playouts //= 2
        rate = playouts / best_seconds(partial(bundled.run, Board(size), playouts))
        print(f"{size}×{size} bundled: {rate:,.0f} playouts/s")
        one, two = (
            playouts / best_seconds(partial(search, bundled, size, playouts, n)) for n in (1, 2)
        )
        print(
            f"{size}×{size} search: {one:,.0f}/s, two threads {two:,.0f}/s; ratio {two / one:.2f}"
        )


if __name__ == "__main__":
    main()
