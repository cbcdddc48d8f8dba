"""Any player as a GTP 2 engine. It introduces itself at once, while its player gets ready."""

import sys
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TextIO

from goformer.errors import GoformerError
from goformer.gtp.commands import Engine
from goformer.gtp.protocol import CommandError, Connection
from goformer.players import Player
from goformer.records import Game
from goformer.rules import Rules

_INTRODUCTIONS = ("protocol_version", "name", "version", "known_command", "list_commands", "quit")


def serve_gtp(
    player: Player | Callable[[], Player],
    lines: Iterable[str],
    output: TextIO,
    *,
    rules: Rules | str | None = None,
    name: str = "goformer",
) -> None:
    """Answer the commands in `lines` until `quit` or their end.

    Args:
        player: or a function that loads one, which is then closed at the end.
        rules: those of each game, until a command or a record names others.
        name: the answer to `name`. Lizzie asks for the lead only if it starts with `KataGo`.
    """
    rules = Rules.named(rules) if isinstance(rules, str) else rules
    connection = Connection(lines, output)
    engine = Engine(connection, rules, name)
    with ThreadPoolExecutor(1) as background:
        ready = background.submit(_warmed_up, player)
        ready.add_done_callback(lambda done: connection.hang_up() if done.exception() else None)
        try:
            while command := connection.next_command():
                if command.name not in _INTRODUCTIONS:
                    engine.seat(ready.result())
                _answer(engine, connection, command.name, command.arguments)
                if command.name == "quit":
                    break
        finally:
            if ready.result() is not player:
                ready.result().close()


def _answer(engine: Engine, connection: Connection, name: str, arguments: list[str]) -> None:
    try:
        connection.respond(engine.run(name, arguments))
    except (CommandError, GoformerError) as error:
        connection.respond(" ".join(str(error).split()), success=False)
    except OSError:
        raise
    except Exception as error:  # a fault of ours should not forfeit the game
        traceback.print_exc(file=sys.stderr)
        connection.respond(f"internal error: {type(error).__name__}", success=False)


def _warmed_up(source: Player | Callable[[], Player]) -> Player:
    """Compile and load everything before any clock runs."""
    player = source if isinstance(source, Player) else source()
    game = Game(size=player.board_size or 5).play("pass")
    player.choose(game, seconds=0.01)
    player.analyze(game.play("A1"), playouts=50)
    player.analyze(game.play("A1", "pass"), playouts=2)
    player.reset()
    return player
