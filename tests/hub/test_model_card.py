import pytest

from goformer import load_model
from goformer.hub.model_card import model_card


@pytest.mark.parametrize(
    ("name", "judges", "says"),
    [
        ("darkforest-plus", False, True),
        ("darkforest-plus", True, False),
        ("goformer-19", False, True),
    ],
)
def test_a_card_says_when_a_networks_heads_never_learned(name, judges, says):
    model = load_model(name)
    model.config.judges = judges
    assert ("does not judge" in model_card(model, name, "", None, [], {})) == says
