"""Three unrelated proteins, and short ways to look at a reference."""

import io

import openpyxl

A = "MSDKIIHLTDDSFDTDVLKADGAILVDFWAEWCGPCKMIAPILDEIADEYQGKLTVAKLN"
B = "MISLIAALAVDRVIGMENAMPWNLPADLAWFKRNTLNKPVIMGRHTWESIGRPLPGRKNI" * 25
C = "MARTFFVGGNFKLNGSKQSIKEIVERLNTASIPENVEVVICPPATYLDYS"


def fasta(*headers):
    """A different sequence under each header."""
    return "".join(f">{header}\n{A}{'K' * number}\n" for number, header in enumerate(headers))


def families(reference):
    return {protein.id: protein.families for protein in reference.proteins}


def remarks(reference):
    """The report, without the lines that say what each file gave."""
    return reference.report[len(reference.origins) :]


def workbook(*sheets, merged=(), hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"S{number}")
        sheet.sheet_state = "hidden" if number in hidden else "visible"
        for row in rows:
            sheet.append(row)
    for cells in merged:
        book.worksheets[0].merge_cells(cells)
    book.save(file := io.BytesIO())
    return file.getvalue()
