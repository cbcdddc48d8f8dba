"""How a model, a player, a command or a file is named in anything that may be shared."""

import os
import re

from goformer._support.hub import parse_hub_id

_ROOT = r"(?:file://)?(?:[A-Za-z]:|~\w*|\.\.?)?[\\/]+"
# A folder's name may hold spaces, so it runs up to what can only be a flag, an option or a path.
_FOLDER = rf"""(?:(?!\s-\S|\s{_ROOT}|,\s*\w+=|\s['"]|['"]\s)[^\\/\n])+[\\/]+"""
_WORD = r"""[^\s\\/=,:'"()]+"""
_PATH = re.compile(
    rf"""(?<![^\s=,:'"(])(?:
        (?P<url>(?!file:)[a-z]{{2,}}://\S+)
        | (?:{_ROOT}(?:{_FOLDER})*|(?:{_WORD}[\\/]+)+) (?P<name>{_WORD}) [\\/]*
    )""",
    re.VERBOSE,
)


def shared_name(text: str | os.PathLike[str]) -> str:
    r"""`text` with each local path, of POSIX or Windows, cut to its last part.

    Hub ids and URLs stay. Pass a `Path` for what is surely one: as text, a folder `runs/a` that
    does not exist yet looks like a Hub id.

    >>> shared_name("/home/Jo Smith/runs/best,visits=50"), shared_name("you/my-model")
    ('best,visits=50', 'you/my-model')
    >>> shared_name(r"gtp:C:\Go\katago.exe gtp -model ~/nets/b10.bin.gz")
    'gtp:katago.exe gtp -model b10.bin.gz'
    """
    if not isinstance(text, str):
        return os.path.basename(os.path.abspath(text))
    ends = [len(text), *(comma.start() for comma in re.finditer(",", text))]
    whole = next((end for end in ends if os.path.exists(text[:end])), 0)
    name = os.path.basename(os.path.abspath(text[:whole])) if whole else ""
    return name + _PATH.sub(_last_part, text[whole:])


def _last_part(path: re.Match[str]) -> str:
    return path[0] if path["url"] or parse_hub_id(path[0]) else path["name"]
