"""A recipe's command-line flags, for `goformer train` and `accelerate launch`."""

from collections.abc import Sequence
from typing import Any, NoReturn

from transformers import HfArgumentParser, TrainingArguments
from transformers.hf_argparser import string_to_bool

from goformer.errors import GoformerError
from goformer.training.settings import SHARED_DEFAULTS, recipe_class


class _Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise GoformerError(message)


def parse_flags(recipe: str, flags: Sequence[str]) -> dict[str, Any]:
    """The keywords for `train`: only the flags that were given."""
    kind = recipe_class(recipe)
    parser = _Parser(
        (kind, TrainingArguments),  # type: ignore[arg-type]
        prog=f"goformer train {recipe}",
        usage="%(prog)s --dataset DIR --output_dir OUT [flags]",
        allow_abbrev=False,
    )
    parser.set_defaults(**SHARED_DEFAULTS | kind.defaults)  # for --help
    for action in parser._actions:
        if action.type is string_to_bool:  # those that may also be None would demand a value
            action.nargs, action.const = "?", True
    named = {
        flag[2:].partition("=")[0].replace("-", "_") for flag in flags if flag.startswith("--")
    }
    named |= {name.removeprefix("no_") for name in named}
    given = {name: value for name, value in vars(parser.parse_args(flags)).items() if name in named}
    if "output_dir" not in given:
        raise GoformerError("training needs --output_dir")
    return {"dataset": None} | given
