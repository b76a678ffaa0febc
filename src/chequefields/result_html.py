"""HTML rendering of a page's JSON form, for notebooks. All text is escaped."""

from collections.abc import Iterable
from html import escape
from typing import Any


def render_page_html(page: dict[str, Any]) -> str:
    """Render the output of `Page.to_dict` as a title and the tables of each cheque."""
    title = f"{page['source']}, page {page['page']}: {page['error'] or page['status'].replace('_', ' ')}"
    return f"<p><b>{escape(title)}</b></p>" + "".join(map(_render_cheque, page["cheques"]))


def _render_cheque(cheque: dict[str, Any]) -> str:
    if "verdict" not in cheque:
        return _render_fields(cheque["fields"], ("box", "score"))
    fields = cheque["fields"] | {"holder": cheque["holder"]}
    rows = [(check["name"], check["outcome"], check["reason"]) for check in cheque["checks"]]
    rows += [(issue["code"], issue["field"], issue["message"]) for issue in cheque["quality_issues"]]
    checks_html = _render_table(("verdict", cheque["verdict"], ""), rows)
    return _render_fields(fields, ("state", "value", "guess", "confidence")) + checks_html


def _render_fields(fields: dict[str, Any], columns: tuple[str, ...]) -> str:
    rows = [(key, *map(field.get, columns)) if field else (key, "absent") for key, field in fields.items()]
    return _render_table(("field", *columns), rows)


def _render_table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    return (
        "<table>" + _render_row("th", header) + "".join(_render_row("td", row) for row in rows) + "</table>"
    )


def _render_row(tag: str, cells: Iterable[object]) -> str:
    texts = ("" if cell is None else escape(str(cell)) for cell in cells)
    return "<tr>" + "".join(f'<{tag} style="text-align:left">{text}</{tag}>' for text in texts) + "</tr>"
