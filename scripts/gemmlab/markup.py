"""Self-contained HTML pages. A plain string is always escaped; only `tag` makes markup."""

from __future__ import annotations

from base64 import b64encode
from html import escape

from gemmlab.tables import Table

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: white; max-width: 70rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
nav a { margin-right: 1rem; display: inline-block }
img { display: block; max-width: 100%; margin: 1.5rem 0 }
.table { overflow-x: auto; margin: 1.5rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600; padding-bottom: .4rem }
th, td { padding: .15rem .7rem; text-align: left; border-bottom: 1px solid #e4e4e4; white-space: nowrap }
.number { text-align: right }
dt { font-weight: 600 }
code { background: #f3f3f3; padding: .1rem .3rem }
"""
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Html(str):
    """Text that is already markup."""


def tag(name: str, *children: str, **attributes: str) -> Html:
    """An attribute's trailing underscore is dropped, as in class_."""
    opening = name + "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    content = "".join(child if isinstance(child, Html) else escape(child) for child in children)
    return Html(f"<{opening}>" if name == "img" else f"<{opening}>{content}</{name}>")


def table(source: Table) -> Html:
    def line(cell_tag: str, cells: list[str]) -> Html:
        styles = ({"class_": "number"} if i in source.numeric else {} for i in range(len(cells)))
        return tag("tr", *(tag(cell_tag, cell, **style) for cell, style in zip(cells, styles)))

    head, body = tag("thead", line("th", source.header)), tag("tbody", *(line("td", x) for x in source.lines))
    return tag("div", tag("table", tag("caption", source.title), head, body), class_="table")


def image(svg: bytes, description: str) -> Html:
    return tag("img", src="data:image/svg+xml;base64," + b64encode(svg).decode(), alt=description)


def page(title: str, *body: str) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
        f"{tag('title', title)}<style>{STYLE}</style></head>\n{tag('body', tag('h1', title), *body)}</html>\n"
    )
