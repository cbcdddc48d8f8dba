"""An SVG drawing as a picture file."""

from importlib.util import find_spec
from pathlib import Path

from goformer._support.files import refuse_existing, replacing
from goformer.errors import GoformerError

_ZOOM = 2


def to_png(svg: str) -> bytes:
    from resvg_py import svg_to_bytes

    # A container may have no fonts, but matplotlib brings one.
    origin = find_spec("matplotlib").origin  # type: ignore[union-attr]
    font = Path(str(origin)).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    return bytes(
        svg_to_bytes(svg, zoom=_ZOOM, font_files=[str(font)], sans_serif_family="DejaVu Sans")
    )


def save_drawing(svg: str, path: Path, overwrite: bool = False) -> None:
    if path.suffix.lower() not in (".svg", ".png"):
        raise GoformerError(f"{path}: a diagram's name ends in .svg or .png")
    refuse_existing(path, overwrite)
    with replacing(path) as scratch:
        scratch.write_bytes(to_png(svg) if path.suffix.lower() == ".png" else svg.encode())
