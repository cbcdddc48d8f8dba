"""What Darkforest's planes and further moves give, after the same short training."""

import tempfile

from common import parser

from goformer import train

VARIANTS = (("standard", 3), ("extended", 3), ("extended", 1), ("tactical", 3))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("dataset")
    options.add_argument("--steps", type=int, default=400)
    options.add_argument("--bf16", action="store_true")
    arguments = options.parse_args()
    for planes, moves in VARIANTS:
        with tempfile.TemporaryDirectory() as folder:
            metrics = train(
                "darkforest",
                arguments.dataset,
                folder,
                config_overrides=f"planes={planes},num_moves={moves}",
                max_steps=arguments.steps,
                max_eval_games=100,
                bf16=arguments.bf16,
                use_cpu=True,
            )
        print(f"{planes}, k = {moves}: {metrics}", flush=True)


if __name__ == "__main__":
    main()
