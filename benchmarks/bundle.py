"""Makes a trained model a bundled checkpoint, and writes its card from the test split."""

import argparse
import json
import re
import shutil
from pathlib import Path

from goformer import bundled_models, checkpoint, evaluate, load_model
from goformer.bundled import card_of, edition_in, is_bundled
from goformer.hub.model_card import inherited_credits, model_card

ROOT = Path(__file__).parents[1]
TRAINS_WITH = "# which trains with:"


def commands(trained: Path) -> list[str]:
    """The commands in a model's card, after those of the model beside it that it started from."""
    (block,) = re.findall(r"```sh\n(.*?)\n```", (trained / "README.md").read_text(), re.DOTALL)
    own = block.rpartition(f"{TRAINS_WITH}\n")[
        2
    ].splitlines()  # a bundled card has its script first
    earlier = re.search(r"--init_from (\S+)", own[0])
    return (
        [*commands(trained.parent / earlier[1]), *own]
        if earlier and not is_bundled(earlier[1])
        else own
    )


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("trained", type=Path)
    options.add_argument("name", help="with its edition, such as darkforest-plus@2")
    options.add_argument("dataset")
    options.add_argument("--games", type=int, help="score only this many")
    options.add_argument("--script", help="the one command that makes its data and trains it")
    arguments = options.parse_args()
    trained, name = arguments.trained, arguments.name
    model = load_model(trained)
    metrics = evaluate(trained, arguments.dataset, max_games=arguments.games)

    name, _, edition = name.partition("@")
    target = ROOT / "goformer/checkpoints" / (name if edition in ("", "1") else arguments.name)
    if not target.exists() and name in bundled_models():  # its card now describes an older edition
        card_of(name).rename(card_of(name).with_stem(edition_in(Path(checkpoint(name)).name)))
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    for file in [*trained.glob("*.json"), trained / "model.safetensors"]:
        shutil.copyfile(file, target / file.name)
    config = json.loads((target / "config.json").read_text())
    config.pop("auto_map", None)  # `goformer export` adds the code, so there is only one copy
    (target / "config.json").write_text(json.dumps(config, indent=2) + "\n")

    history = "\n".join(commands(trained))
    if arguments.script:
        history = f"{arguments.script}\n{TRAINS_WITH}\n{history}"
    credits = inherited_credits(str(trained.resolve()))
    card = model_card(model, name, history, arguments.dataset, credits, metrics, "apache-2.0")
    (ROOT / "model_cards" / f"{name}.md").write_text(card)
    print(metrics)


if __name__ == "__main__":
    main()
