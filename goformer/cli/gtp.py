"""`goformer gtp`: any player as an engine on standard input and output."""

import sys
from typing import Annotated

from typer import Option

from goformer.cli.output import PlayerName, RulesName


def gtp(
    player: PlayerName,
    rules: RulesName = None,
    name: Annotated[
        str, Option(help="The engine's name. With KataGo, Lizzie shows the lead and ownership.")
    ] = "goformer",
) -> None:
    """Be a GTP engine, for Sabaki, GoGui, Lizzie or KGS."""
    from goformer.gtp import serve_gtp
    from goformer.players import load_player

    # Unbuffered, so that the reading thread holds no lock that Python needs in order to exit.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as commands:
        lines = (line.decode(errors="replace") for line in commands)
        serve_gtp(lambda: load_player(player), lines, sys.stdout, rules=rules, name=name)
