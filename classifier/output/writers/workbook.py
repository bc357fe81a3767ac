"""An Excel workbook as a stream. openpyxl writes only at the end, stamps the time, and is far slower."""

import re
import zipfile
from collections.abc import Sequence
from typing import IO, Any

from classifier.output.writers.tables import each_once
from classifier.output.writers.zipping import Outlet

MAX_ROWS = 1_048_576  # Excel's limits, of a sheet and of a cell.
_MAX_TEXT = 32_767
_MAX_SHEET_BYTES = 2_000_000_000  # Past this it would need Zip64, which Excel does not read as a stream.
_PIECE = 1 << 16
_WIDE = 100  # Columns, from which rows are quicker to write along than down.

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _RELATION = f"{_SCHEMAS}/spreadsheetml/2006/main", f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_CONTENT_TYPES = (
    f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    f'<Default Extension="xml" ContentType="{_TYPE}.worksheet+xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/></Types>'
)
_FONT = '<sz val="11"/><name val="Calibri"/>'
_STYLES = (  # Style 1 is bold.
    f'<styleSheet xmlns="{_MAIN}"><fonts><font>{_FONT}</font><font><b/>{_FONT}</font></fonts>'
    '<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>'
    "</fills><borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs>"
    '<cellXfs><xf xfId="0"/><xf fontId="1" xfId="0" applyFont="1"/></cellXfs>'
    '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)
_FROZEN_HEADER = (
    '<sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
)
# What XML reserves or forbids, and what Excel would read as its own escape.
_SPECIAL = re.compile(r"[&<>\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


class Workbook:
    """Numbers are numbers, and text is text whatever it looks like. A full sheet goes on in another."""

    def __init__(self) -> None:
        self._outlet = Outlet()
        self._archive = zipfile.ZipFile(self._outlet, "w", zipfile.ZIP_DEFLATED, compresslevel=2)
        self._sheets: list[str] = []
        self._member: IO[bytes] | None = None
        self._pending = b""
        self._put("[Content_Types].xml", _CONTENT_TYPES)
        self._put("_rels/.rels", _relations([("officeDocument", "xl/workbook.xml")]))
        self._put("xl/styles.xml", _STYLES)

    def begin_sheet(self, name: str, header: Sequence[str], widths: Sequence[int]) -> None:
        self._end_sheet()
        self._layout, self._rows, self._size = (name, header, widths), 1, 0
        earlier = sum(each.startswith(name) for each in self._sheets)
        self._sheets.append(f"{name} {earlier + 1}" if earlier else name)
        self._member = self._archive.open(f"xl/worksheets/sheet{len(self._sheets)}.xml", "w")
        columns = (
            f'<col min="{n}" max="{n}" width="{width}" customWidth="1"/>' for n, width in enumerate(widths, 1)
        )
        cells = "".join(_cell(title).replace("<c ", '<c s="1" ', 1) for title in header)
        self._write(
            f'{_DECLARATION}<worksheet xmlns="{_MAIN}">{_FROZEN_HEADER}<cols>{"".join(columns)}</cols>'
            f'<sheetData><row r="1">{cells}</row>'
        )

    def add_rows(self, rows: Sequence[Sequence[Any]]) -> bytes:
        """Returns what is ready of the file."""
        if len(self._layout[1]) > _WIDE:
            written = ["".join(each_once(_cell, row)) for row in rows]
        else:
            columns = (each_once(_cell, column) for column in zip(*rows, strict=True))
            written = list(map("".join, zip(*columns, strict=True)))
        lines: list[str] = []
        for cells in written:
            if self._rows == MAX_ROWS or self._size > _MAX_SHEET_BYTES:
                self._write("".join(lines))
                lines.clear()
                self.begin_sheet(*self._layout)
            self._rows += 1
            self._size += (len(cells) if cells.isascii() else len(cells.encode())) + 25
            lines.append(f'<row r="{self._rows}">{cells}</row>')
        self._write("".join(lines))
        return self._outlet.drain()

    def finish(self) -> bytes:
        self._end_sheet()
        numbered = list(enumerate(self._sheets, 1))
        sheets = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="rId{n}"/>' for n, name in numbered)
        parts = [*(("worksheet", f"worksheets/sheet{n}.xml") for n, _ in numbered), ("styles", "styles.xml")]
        views = "<bookViews><workbookView/></bookViews>"
        self._put(
            "xl/workbook.xml",
            f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATION}">{views}<sheets>{sheets}</sheets></workbook>',
        )
        self._put("xl/_rels/workbook.xml.rels", _relations(parts))
        self.close()
        return self._outlet.drain()

    def close(self) -> None:
        if self._member:
            self._member.close()
        self._archive.close()

    def _end_sheet(self) -> None:
        if self._member:
            last = f"{_column_name(len(self._layout[1]))}{self._rows}"
            self._member.write(
                self._pending + f'</sheetData><autoFilter ref="A1:{last}"/></worksheet>'.encode()
            )
            self._member.close()
            self._member, self._pending = None, b""

    def _write(self, text: str) -> None:
        """In pieces of one size, since a compressor's output may depend on how it is fed."""
        assert self._member
        data = self._pending + text.encode()
        whole = len(data) - len(data) % _PIECE
        for start in range(0, whole, _PIECE):
            self._member.write(data[start : start + _PIECE])
        self._pending = data[whole:]

    def _put(self, name: str, xml: str) -> None:
        with self._archive.open(name, "w") as member:  # Unlike `writestr`, this stamps no time.
            member.write((_DECLARATION + xml).encode())


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return "<c/>" if value is None else f"<c><v>{value}</v></c>"
    text = _SPECIAL.sub(_escape, value[:_MAX_TEXT])
    return f'<c t="inlineStr"><is><t>{text}</t></is></c>'


def _escape(found: re.Match[str]) -> str:
    return _ENTITIES.get(found[0]) or f"_x{ord(found[0]):04X}_"


def _column_name(number: int) -> str:
    return _column_name((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""


def _relations(parts: list[tuple[str, str]]) -> str:
    lines = (
        f'<Relationship Id="rId{n}" Type="{_RELATION}/{kind}" Target="{target}"/>'
        for n, (kind, target) in enumerate(parts, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(lines)}</Relationships>'
