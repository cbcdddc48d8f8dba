"""Putting a finished dataset in its folder, where an earlier one and a user's files may lie."""

import shutil
from pathlib import Path

from goformer._support.checks import check_format
from goformer._support.files import refuse_existing, replacing, write_text
from goformer._support.own_files import Inputs, own_files, refuse_inputs, remove_own
from goformer.data.loading import card_metadata, has_card
from goformer.data.schema import FORMAT_VERSION, SPLITS
from goformer.errors import DatasetError
from goformer.hub.dataset_card import unfinished_card

_SPLIT = f"({'|'.join(SPLITS)})"
SHARDS = rf"data/{_SPLIT}-\d{{5,}}\.parquet"
_CONTENT = (SHARDS, r"rejected\.jsonl")
DATASET_FILES = (*_CONTENT, r"README\.md")  # the card is last: it says that the rest is there


def check_output(output: Path, overwrite: bool, inputs: Inputs = ()) -> None:
    """Refuse, before any work is done, an `output` that cannot take a new dataset."""
    if not has_card(output):
        refuse_existing(output, False, "it is not a dataset of ours, so choose another name")
        return
    version = card_metadata(output / "README.md").get("format_version", 1)
    check_format(output, "dataset", version, FORMAT_VERSION, DatasetError)
    own = own_files(output, DATASET_FILES)
    refuse_inputs(own, inputs)
    refuse_existing(output, overwrite)
    if strangers := set(own_files(output, [rf"data/{_SPLIT}-.*\.parquet"])) - set(own):
        raise DatasetError(
            f"{min(strangers)} is not ours to replace, and would be read as part of the new "
            "dataset; move it, or choose another name"
        )


def put_in_place(finished: Path, output: Path) -> None:
    """Into a folder that exists, the files are copied, so that a killed run can do it again."""
    if not output.exists():
        finished.rename(output)
        return
    check_output(output, overwrite=True)  # hours may have passed
    write_text(output / "README.md", unfinished_card())
    remove_own(output, _CONTENT)
    for file in own_files(finished, DATASET_FILES):
        with replacing(output / file.relative_to(finished)) as scratch:
            shutil.copyfile(file, scratch)
