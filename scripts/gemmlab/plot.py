"""Draws charts from the results of ./test_gemm --csv, its tuner, ./bench_gemm or CLBlast's client."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from gemmlab import charts
from gemmlab.charts.canvas import Choices, render
from gemmlab.compare import comparisons
from gemmlab.launch import typed_path
from gemmlab.readers.sheet import parse_size
from gemmlab.report import report
from gemmlab.results import Results, UsageError, distinct
from gemmlab.runs import load, shapes_of, short_names

FORMATS = ("svg", "png", "pdf", "html")


def words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("scripts/plot", description=__doc__, epilog="docs/charts.md is the manual.")
    add = parser.add_argument
    several = "several are drawn together, and compared with the first"
    add("files", nargs="+", type=typed_path, metavar="FILE", help=several)
    out = "a chart (.svg, .png, .pdf) or a report (.html). It may be repeated. With {} in it, every chart that suits"
    add("-o", "--output", type=typed_path, required=True, action="append", metavar="OUT", help=out)
    add("--chart", choices=charts.CHARTS, type=str.lower, help="default: the one that suits the data")
    add("--only", type=words, metavar="KERNEL,...", help="these kernels and peers")
    add("--sizes", type=words, metavar="LIST", help="these shapes, such as 200,1K,100x7x300")
    add("--log", action="store_true", help="a logarithmic axis of speed")
    add("--axes", type=words, default=[], metavar="X,Y", help="the heat map's parameters, such as MC,KC")
    return parser


def keep_kernels(results: Results, names: Sequence[str]) -> None:
    kernels = distinct(row.kernel for row in results.rows)
    wanted = [name.lower() for name in names]
    for name in names:
        if name.lower() not in map(str.lower, kernels):
            raise UsageError(f"--only: there is no kernel '{name}'; these files have {', '.join(kernels[:40])}")
    results.rows = [row for row in results.rows if row.kernel.lower() in wanted]


def keep_shapes(results: Results, names: Sequence[str]) -> None:
    present, wanted = {shape[:3] for shape in shapes_of(results.rows)}, set()
    for name in names:
        sizes = tuple(parse_size(size) for size in re.split("[xX]", name))
        shape = sizes * 3 if len(sizes) == 1 else sizes
        if shape not in present:
            raise UsageError(f"--sizes: these files have no shape '{name}'")
        wanted.add(shape)
    results.rows = [row for row in results.rows if row.shape and row.shape[:3] in wanted]


def write(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error


def main(arguments: Sequence[str]) -> None:
    options = parser().parse_intermixed_args(arguments)
    formats = {path: path.suffix[1:].lower() for path in options.output}
    for path, format in formats.items():
        if format not in FORMATS:
            raise UsageError(f"the name {path} should end in .svg, .png, .pdf or .html")
    if len(options.axes) > 2:
        raise UsageError("--axes takes one or two parameters")
    results = load(options.files)
    if options.only:
        keep_kernels(results, options.only)
    if options.sizes:
        keep_shapes(results, options.sizes)
    choices = Choices(options.log, tuple(name.upper() for name in options.axes))
    names = [options.chart] if options.chart else charts.suitable(results)
    said = []
    for path, format in formats.items():
        if format == "html":
            title = "GemmLab: " + ", ".join(short_names(options.files))
            write(path, report(results, choices, names, title).encode())
            said.append(f"Wrote {path}")
        elif "{}" in path.name:
            for name in names:
                own = path.with_name(path.name.replace("{}", name))
                write(own, render(charts.draw(name, results, choices), format))
                said.append(f"Wrote {own}")
        else:
            write(path, render(charts.draw(names[0], results, choices), format))
            others = f". --chart also takes {', '.join(names[1:])}" if names[1:] else ""
            said.append(f"Wrote {path}: {names[0]}{others}")
    differences = [table.as_text() + "\n" for table in comparisons(results.rows)]
    print("\n".join(differences + said))  # last, since a reader that stops early ends this program
