"""Our port of KataGo's networks beside KataGo's own program, on the network file NETWORK.

`agreement` compares their outputs, `speed` their positions a second on one core, and `match` their
searches at equal time. With `--player`, the match is between that PLAYER and the program, and
`--seconds 0` gives each one visit. The first two need the datasets `pro` and `kgs`.
The program is the `katago` on the PATH; transformers need version 1.17.
"""

import argparse
import itertools
import os
import re
import shlex
import subprocess
import time
import zlib
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import best_of_each, parser

from goformer import Game, Player, load_games, load_player, run_match
from goformer.data_scripts.playing import Games
from goformer.data_scripts.variety import with_other_terms
from goformer.features.katago import katago_inputs
from goformer.players import GtpPlayer, load_policy

HOPELESS = 0.01  # a win rate
SETTINGS = {
    **dict.fromkeys(("logAllGTPCommunication", "logSearchInfo", "logToStderr"), "false"),
    **dict.fromkeys(("ponderingEnabled", "allowResignation"), "false"),
    **dict.fromkeys(("numSearchThreads", "numEigenThreadsPerModel"), "1"),
    **dict.fromkeys(("dynamicPlayoutDoublingAdvantageCapPerOppLead", "lagBuffer"), "0"),
    **dict.fromkeys(("chosenMoveTemperatureEarly", "chosenMoveTemperature"), "0"),
    "rules": "chinese",
    "resignThreshold": "-1",
}


def command(verb: str, network: str, **settings: object) -> list[str]:
    lines = (f"{name} = {value}\n" for name, value in (SETTINGS | settings).items())
    text = "".join(lines)
    config = Path(f"katago-{zlib.crc32(text.encode()):x}.cfg")  # so that runs can share a folder
    config.write_text(text)
    return ["katago", verb, "-model", network, "-config", str(config)]


def human_positions(count: int) -> list[Game]:
    rng, positions = np.random.default_rng(0), []
    for dataset in "pro", "kgs":
        games = (game for game in load_games(dataset, "test") if game.size == 19 and game.moves)
        for game in itertools.islice(games, count // 2):
            positions.append(game.upto(int(rng.integers(len(game.moves)))))
    return positions


def varied_positions(network: str) -> list[Game]:
    """200, under all the rules. Every fifth ends in a ko if its game has one, or in a pass."""
    rng, policy = np.random.default_rng(0), load_policy(network)
    plan = Games(sizes=(9, 13), seed=9, varied=True)
    games = [game for _, game, _ in plan.play(load_player(policy), range(120))]
    games += [with_other_terms(game, rng) for game in human_positions(80)]
    positions = []
    for number, game in enumerate(games):
        counts = range(len(game.moves) - game.passes + 1)
        kos = [n for n in counts if number % 5 == 0 and game.upto(n).board()._position["ko"]]
        count = rng.choice(kos) if kos else counts[-1] if game.size == 19 else rng.choice(counts)
        position = replace(game.upto(int(count)), to_play=None)
        wants_pass = number % 5 == 1 and not position.passes
        positions.append(position.play("pass") if wants_pass else position)
    return positions


def agreement(network: str, also: str | None) -> None:
    positions = varied_positions(network)
    planes = [katago_inputs(game, [len(game.moves)])["planes"][0] for game in positions]
    kos, ladders = (sum(bool(each[plane].any()) for each in planes) for plane in (6, 14))
    handicaps, passes = sum(g.handicap > 1 for g in positions), sum(g.passes > 0 for g in positions)
    print(f"{len(positions)} positions: {kos=}, {ladders=}, {handicaps=}, {passes=}")
    for file, some in (network, positions), *[(also, positions[:60:6])] * bool(also):
        ours, errors = load_player(str(file)), []
        words = command("gtp", str(file), maxVisits=1, rootPolicyOptimism=0)
        with GtpPlayer(shlex.join(words)) as program:
            for game in some:
                program._show(game)
                text = program.send("kata-raw-nn 0")
                raw = {
                    key: np.nan_to_num(np.array(numbers.split(), float))
                    for key, numbers in re.findall(r"([a-z]\w+)((?:\s+(?:NAN|-?\d\S*))+)", text)
                }
                seen = ours.evaluate([game])
                chances = seen.probabilities[0] * game.board().legal_mask()
                differences = (
                    chances / chances.sum() - np.append(raw["policy"], raw["policyPass"]),
                    seen.black_win_rates - raw["whiteLoss"] - raw["noResult"] / 2,
                    seen.black_leads + raw["whiteLead"],
                    np.ravel(seen.judgement().ownership) + raw["whiteOwnership"],  # type: ignore[arg-type]
                )
                errors.append([np.abs(each).max() for each in differences])
        names = "policy", "win rate", "lead", "ownership"
        worst = ", ".join(f"{n} {e:.1g}" for n, e in zip(names, np.max(errors, 0), strict=True))
        print(f"{file}, {len(some)} positions, largest differences: {worst}")


def speed(network: str, precisions: list[str], count: int) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    positions, rates = human_positions(count), []
    some = positions[::3]  # short runs, so that all meet the same spells of a shared machine
    players = {kind: load_player(network, precision=kind) for kind in precisions}

    def program() -> None:
        words = [*command("benchmark", network), "-t", "1", "-v", str(count // 10), "-n", "3"]
        printed = subprocess.run(words, capture_output=True, text=True, check=True).stdout
        rates.append(float(re.findall(r"nnEvals/s = ([\d.]+)", printed)[-1]))

    def singly(player: Player) -> None:
        for position in some:
            player.judge(position)

    runs: dict[str, Any] = {
        kind: partial(player.evaluate, some) for kind, player in players.items()
    }
    runs |= {f"{kind}, singly": partial(singly, player) for kind, player in players.items()}
    _, *times = best_of_each(program, *runs.values(), repeats=3)
    print(f"KataGo: {max(rates):.3g} positions a second")
    for name, seconds in zip(runs, times, strict=True):
        rate = len(some) / seconds
        print(f"{name}: {rate:.3g} ({rate / max(rates):.2f} times)")
    if "int8" not in players:
        return
    one, other = (player.evaluate(positions) for player in players.values())
    same = (one.probabilities.argmax(1) == other.probabilities.argmax(1)).mean()
    error = np.abs(one.black_leads - other.black_leads)
    print(f"int8: the same top move in {same:.1%}; lead off by {error.mean():.2f} on average")


def match(given: argparse.Namespace) -> None:
    network, seconds, size = given.network, given.seconds, given.size
    player = given.player or f"{network},precision=int8"
    settings = {"maxTime": seconds} if seconds else {"maxVisits": 1}
    if given.resign:
        player += f",resign={HOPELESS}"
        settings |= {"allowResignation": "true", "resignThreshold": 2 * HOPELESS - 1}
    theirs = "gtp:" + shlex.join(command("gtp", network, **settings))
    players, komi = (
        (player + f",seconds={seconds}" * bool(seconds), theirs),
        7 if size == 9 else 7.5,
    )
    for name in players:  # both may overrun a little, and ours stops once its move cannot change
        with load_player(name) as seated:
            position = (game := Game(size=size, komi=komi)).play(seated.choose(game))
            started = time.perf_counter()
            for _ in range(30):
                position = position.play(seated.choose(position))
            print(f"{name}: {(time.perf_counter() - started) / 30:.3f} s a move")
    terms = {"games": given.games, "size": size, "komi": komi, "seed": given.seed}
    (score,) = run_match(*players, given.output, workers=given.workers, **terms).pairings
    low, high = score.interval
    print(f"{score.wins} wins and {score.draws} draws of {score.games} ({low:.0%}–{high:.0%})")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("what", choices=("agreement", "speed", "match"))
    options.add_argument("network", metavar="NETWORK")
    options.add_argument("--also", metavar="NETWORK", help="a large one, for ten 9×9 positions")
    options.add_argument("--player", help="by default NETWORK itself, in int8")
    options.add_argument("--size", type=int, default=9)
    options.add_argument("--resign", action="store_true", help="let both sides resign")
    options.add_argument("--workers", type=int)
    options.add_argument("--output", type=Path, default=Path("katago-match"))
    options.add_argument("--seconds", type=float, default=0.1)
    options.add_argument("--games", type=int, default=100)
    options.add_argument("--seed", type=int, default=0, help="for the openings")
    options.add_argument("--positions", type=int, default=400, help="for speed")
    options.add_argument("--no-int8", action="store_true", help="as for a transformer")
    given = options.parse_args()
    if given.what == "agreement":
        agreement(given.network, given.also)
    elif given.what == "speed":
        speed(given.network, ["float32", *["int8"] * (not given.no_int8)], given.positions)
    else:
        match(given)


if __name__ == "__main__":
    main()
