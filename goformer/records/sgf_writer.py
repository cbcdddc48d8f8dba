"""Games to SGF, through sgfmill."""

from typing import TYPE_CHECKING

from sgfmill import sgf

from goformer.records.terms import restated
from goformer.rules import Edit, Move, Rules, pass_index

if TYPE_CHECKING:
    from goformer.records.game import Game

_RULE_NAMES = {"aga": "AGA", "new-zealand": "NZ", "ing": "GOE"}  # as FF[4] spells them


def write_sgf(game: "Game") -> str:
    return serialise(to_tree(game))


def serialise(tree: sgf.Sgf_game) -> str:
    return tree.serialise().decode()


def to_tree(game: "Game") -> sgf.Sgf_game:
    """An sgfmill game, to which comments and variations can be added."""
    game, tree = restated(game), sgf.Sgf_game(game.size)
    root = tree.get_root()
    properties = {
        "KM": game.komi,
        "RU": game.rules and _spelled(game.rules),
        "HA": game.handicap if game.handicap >= 2 and game.setup_black else None,
        "RE": game.result,
        "PB": game.black,
        "PW": game.white,
        "BR": game.black_rank,
        "WR": game.white_rank,
        "DT": game.date,
    }
    for name, value in properties.items():
        if value is not None:
            root.set(name, value)
    _set_stones(root, Edit(0, game.setup_black, game.setup_white), game.size)
    node, played = root, 0
    for edit in *game.edits, Edit(len(game.moves)):
        for move in game.moves[played : edit.after]:
            node = add_move(node, move, game.size)
        played = edit.after
        if any(edit[1:]):
            node = node.new_child()
            _set_stones(node, edit, game.size)
    if game.to_play and (not game.moves or game.to_play == game.moves[-1].color):
        # FF[4] keeps moves and setup properties in separate nodes.
        (node.new_child() if node.get_move()[0] else node).set("PL", game.turn.lower())
    return tree


def _spelled(rules: Rules) -> str:
    """KataGo reads its own long names only in their own case."""
    return _RULE_NAMES.get(rules.name, rules.name.title() if rules.name.islower() else rules.name)


def _set_stones(node: sgf.Tree_node, edit: Edit, size: int) -> None:
    node.set_setup_stones(*([sgfmill_point(point, size) for point in at] for at in edit[1:]))


def add_move(node: sgf.Tree_node, move: Move, size: int) -> sgf.Tree_node:
    child = node.new_child()
    child.set_move(move.color.lower(), sgfmill_point(move.point, size))
    return child


def sgfmill_point(index: int, size: int) -> tuple[int, int] | None:
    """sgfmill counts rows from the bottom, and its pass is `None`."""
    return None if index == pass_index(size) else (size - 1 - index // size, index % size)
