"""One number by which a count of area tells the lead under any rules."""

from goformer.records.game import Game
from goformer.rules import Color, pass_index
from goformer.rules.coordinates import colors_of, points_of


def starting_komi(game: Game) -> float:
    """`area_komi` before the first move."""
    rules = game.scoring_rules
    komi = game.scoring_komi + rules.compensation(game.handicap)
    return komi + (rules.scoring != "area") * (len(game.setup_black) - len(game.setup_white))


def area_komi(game: Game) -> float:
    """What to take from Black's lead in area, for its lead under the rules of `game`.

    Territory is area less a point for each stone played. Only those played so far are known, so
    the last move of a game may yet change this by one.
    """
    game = game.flattened()
    rules, komi = game.scoring_rules, starting_komi(game)
    if rules.button and (first := game.first_to_pass):
        komi -= first.sign / 2
    if rules.scoring == "area":
        return komi
    colors, points = colors_of(game.moves), points_of(game.moves)
    surplus = 2 * colors.count("B") - len(colors)
    if pass_index(game.size) in points:
        surplus -= sum(Color(c).sign for c, point in game.moves if point == pass_index(game.size))
    return komi + surplus
