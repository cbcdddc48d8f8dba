"""Commands that ask a player for moves."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from goformer.cli.output import (
    Json,
    JudgeName,
    Komi,
    MoveNumber,
    PgnSize,
    PgnText,
    PlayerName,
    Record,
    RulesName,
    print_board,
    print_json,
    print_table,
    read_position,
)


def suggest(
    player: PlayerName,
    file: Record = None,
    move: MoveNumber = None,
    text: PgnText = None,
    size: PgnSize = 19,
    top: Annotated[int, Option(min=1, help="How many moves to list.")] = 5,
    as_json: Json = False,
    rules: RulesName = None,
    komi: Komi = None,
) -> None:
    """Rank the legal moves of a position."""
    from goformer.players import load_player
    from goformer.rules import to_index

    game = read_position(file, text, move, size).under(rules, komi)
    with load_player(player) as loaded:
        best = loaded.suggest(game)[:top]
    if as_json:
        print_json({"turn": game.turn, "suggestions": list(map(asdict, best))})
        return
    print_board(game, {to_index(s.move, game.size): str(n) for n, s in enumerate(best[:9], 1)})
    print(f"\n{game.turn.name.title()} to move\n")
    header, rows = ["", "Move", "Probability"], []
    for rank, choice in enumerate(best, 1):
        rows.append([rank, choice.move, f"{choice.probability:.1%}"])
        if choice.win_rate is not None:
            figures = {"Visits": choice.visits, "Win rate": f"{choice.win_rate:.1%}"}
            figures |= {} if choice.lead is None else {"Lead": f"{choice.lead:+.1f}"}
            header[3:] = *figures, "Variation"
            rows[-1] += *figures.values(), " ".join(choice.variation[:8])
    print_table(header, rows, names=2)


def serve(
    players: Annotated[
        list[str] | None, Argument(metavar="[PLAYER]...", help="Offer these too.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8019,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    judge: JudgeName = None,
) -> None:
    """Play and review in the browser."""
    from goformer import web

    web.serve(players or (), port=port, open_browser=browser, judge=judge)
