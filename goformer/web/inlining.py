"""A page of `static`, as one file that needs no server: its scripts, styles and data lie inside."""

import base64
import html
import json
import re
from pathlib import Path
from typing import Any

STATIC = Path(__file__).parent / "static"
_POLICY = "default-src 'none'; img-src data:; style-src data:; script-src data: 'unsafe-inline'"


def inlined_page(name: str, title: str, data: Any, script: str | None = None) -> str:
    """`script` takes the place of the page's own. It finds `data` as JSON in the element `data`."""
    page = (STATIC / name).read_text(encoding="utf-8")
    script = script or re.findall(r'<script type="module" src="(.*?)"', page)[0]
    # No comment may end the script, or make the page pass for a record.
    text = json.dumps(data, separators=(",", ":")).replace("</", r"<\/")
    text = text.replace("<!", r"\u003c!").replace("(;", r"\u0028;")
    imports = {f"goformer/{each}": _address(each, "text/javascript") for each in _modules(script)}
    styles = re.findall(r'<link rel="stylesheet" href="(.*?)"', page)
    icon = _address("icon.svg", "image/svg+xml")
    head = [
        f'<meta http-equiv="content-security-policy" content="{_POLICY}">',
        f"<title>{html.escape(title).replace('(;', '&#40;;')}</title>",
        f'<link rel="icon" href="{icon}">',
        *(f'<link rel="stylesheet" href="{_address(each, "text/css")}">' for each in styles),
        f'<script type="application/json" id="data">{text}</script>',
        f'<script type="importmap">{json.dumps({"imports": imports})}</script>',
        f'<script type="module">import "goformer/{script}";</script>',
    ]
    page = page.replace('src="icon.svg"', f'src="{icon}"')
    page = page.replace("<body>", '<body class="standalone">')
    return re.sub(r"(?s)<title>.*(?=</head>)", lambda _: "\n  ".join(head) + "\n", page)


def _modules(script: str) -> list[str]:
    imported = re.findall(r'from "\./(.*?)"', (STATIC / script).read_text(encoding="utf-8"))
    return sorted({script}.union(*map(_modules, imported)))


def _address(name: str, kind: str) -> str:
    # A module that lies in an address has no folder, so it finds the others by the import map.
    text = (STATIC / name).read_bytes().replace(b'from "./', b'from "goformer/')
    return f"data:{kind};charset=utf-8;base64,{base64.b64encode(text).decode()}"
