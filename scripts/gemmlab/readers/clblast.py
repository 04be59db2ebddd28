"""What CLBlast's clblast_client_xgemm prints. It names neither the device nor the precision."""

from __future__ import annotations

from gemmlab.readers.lab_csv import read_shape
from gemmlab.readers.sheet import Sheet, parse_size
from gemmlab.results import Row, Setting

COLUMNS = ("m", "n", "k", "layout", "transa", "transb", "gflops_1")
LIBRARIES = {"gflops_1": "CLBlast", "gflops_2": "clBLAS", "gflops_3": "CPU BLAS", "gflops_4": "cuBLAS"}


def read_rows(sheet: Sheet) -> list[Row]:
    rows = []
    for record in sheet:
        # Where several runs were joined, each one's banner and list of options stand between the tables.
        if not record.text("n") and parse_size(record.text("m")) is None:
            continue
        for column, library in LIBRARIES.items():
            if column not in sheet.names:
                continue
            gflops = record.number(column)
            if gflops is None:
                raise record.refuse(column, "a number")
            setting = Setting(gpu=True, precision="")
            rows.append(Row(library, "pass", read_shape(record), setting, gflops or None, peer=library != "CLBlast"))
    return rows
