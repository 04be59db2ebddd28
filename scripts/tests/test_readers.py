import csv
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import CLBLAST, TRIALS, USUAL, benchmarks, peer, row, sheet

from gemmlab.readers import parse, read
from gemmlab.readers.sheet import LineError
from gemmlab.results import Setting, Shape, UsageError

ROWS = [row(size=1024, gflops=124.125), row("naive", 0.625, transb="t"), peer()]
CLEAN = sheet(*ROWS)


def with_decimal_commas(rows):
    return [{k: str(v).replace(".", ",") if isinstance(v, float) else v for k, v in r.items()} for r in rows]


def test_reads_every_column():
    first, second, third = parse(CLEAN).rows
    assert (first.kernel, first.gflops, first.spread, first.peak_gflops) == ("packed", 124.125, 0.004, 140.5)
    assert (first.shape, first.setting) == (Shape(1024, 1024, 1024), Setting(False, "d", 1))
    assert first.bandwidths == {"L1": 500, "memory": 40}
    assert (first.machine, first.compiler, first.command) == ("Acme 9", "g++ 12 -O3", USUAL["command"])
    assert second.shape.transposes == "nt"
    assert (first.peer, third.peer, third.version) == (False, True, "0.3.1")


SAVED_AGAIN = {
    "semicolons and decimal commas": sheet(*with_decimal_commas(ROWS), delimiter=";"),
    "quoted decimal commas": sheet(*with_decimal_commas(ROWS)),
    "tabs": sheet(*ROWS, delimiter="\t"),
    "all quoted": sheet(*ROWS, quoting=csv.QUOTE_ALL),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows lines": CLEAN.replace("\n", "\r\n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "a title": 'sep=,\nMy "best results, week 3\n\n' + CLEAN,
    "capitals": CLEAN.replace("kernel,precision", "Kernel,PRECISION").replace(",pass,", ",Pass,"),
    "spaces": CLEAN.replace(",", " , "),
    "columns moved and added": sheet(*ROWS, columns=["notes", *reversed(USUAL)]),
    "thousands separators": CLEAN.replace("1024", '"1,024"'),
    "whole numbers as decimals": CLEAN.replace(",64", ",64.0"),
    "percentages": CLEAN.replace("0.004", "0.4%"),
    "joined files": sheet(ROWS[0]) + sheet(*ROWS[1:]),
}


@pytest.mark.parametrize("change", SAVED_AGAIN)
def test_a_spreadsheet_changes_nothing(change, save):
    assert read(save(SAVED_AGAIN[change])) == parse(CLEAN)


def test_the_first_twelve_columns_are_enough():
    rows = parse(sheet(*ROWS, columns=list(USUAL)[:12])).rows
    assert [(r.gflops, r.peer, r.spread) for r in rows] == [
        (124.125, False, None),
        (0.625, False, None),
        (100, True, None),
    ]


@given(st.floats(1e-6, 1e7), st.sampled_from([".6g", ".3f", ",.3f", ".3E"]), st.booleans())
def test_numbers_read_the_same_in_either_convention(value, form, european):
    text = format(value, form)
    written = text.translate(str.maketrans(".,", ",.")) if european else text
    others = with_decimal_commas([row()])[0] if european else row()
    found = parse(sheet({**others, "gflops": written}, delimiter=";")).rows[0].gflops
    assert found == (float(text.replace(",", "")) or None)


@given(
    st.text(st.characters(categories="LNPS"), min_size=1).filter(lambda name: name[0] != "'"), st.sampled_from(",;\t")
)
def test_any_name_comes_back(name, separator):
    guarded = "'" + name if name[0] in "=+-@" else name
    assert parse(sheet(row(guarded), delimiter=separator)).rows[0].kernel == name


@given(st.sampled_from([CLEAN, TRIALS, CLBLAST, benchmarks({"name": "a/8", "FLOPS": 5})]), st.data())
def test_damage_gets_a_message_and_never_a_traceback(text, data):
    start = data.draw(st.integers(0, len(text)))
    damaged = (
        text[:start] + data.draw(st.text(',;"\n\0-.1ke{', max_size=3)) + text[start + data.draw(st.integers(0, 9)) :]
    )
    try:
        results = parse(damaged)
    except LineError as error:
        line = error.line
    else:
        line = 1 if results.rows or results.trials else 0
    assert 1 <= line <= damaged.count("\n") + 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: the file is empty"),
        ("int main() {}\n", ":1: this is not a CSV from ./test_gemm"),
        ("title\n" + sheet(), ":2: there are no results under the header"),
        (CLEAN.replace(",gflops", ",speed"), ":1: the header has no column named gflops"),
        (CLEAN.replace("spread", "GFLOPS"), ":1: there are two columns named gflops"),
        (sheet(row(), row(gflops="fast")), ":3: gflops is 'fast', but should be a number"),
        (sheet(row(gflops="nan")), ":2: gflops is 'nan'"),
        (sheet(row(gflops=-1)), ":2: gflops is '-1'"),
        (sheet(row(gflops="")), ":2: gflops is empty"),
        (sheet(row(size=1.5)), ":2: m is '1.5', but should be a whole number"),
        (sheet(row(status="ok")), ":2: status is 'ok', but should be one of pass, partial"),
        (sheet(row("")), ":2: kernel is empty"),
        (CLEAN.replace("0.625", "0,625"), ":3: there are 25 fields, but the header has 24"),
        (CLEAN.replace("naive", '"naive'), ":3: a quoted field is broken"),
        (sheet(row(gflops="1,250", seconds="", spread="", peak_gflops=""), delimiter=";"), "thousands separator"),
        (TRIALS.replace("MC,KC,NC", "mc,kc,nc"), ":1: the header names no parameter"),
        ('{\n"benchmarks": [\n', ":3: the JSON is broken"),
        ('{"a": 1}', ":1: this JSON is not Google Benchmark's"),
        (benchmarks({"name": "sort", "FLOPS": 1}), ":5: the benchmark 'sort' has no size in its name"),
        (benchmarks({"name": "sort/8"}), ":5: the benchmark 'sort/8' has no counter named FLOP/s"),
    ],
)
def test_names_the_file_the_line_and_the_cause(text, message, save):
    with pytest.raises(UsageError, match=r"results\.csv.*" + re.escape(message)):
        read(save(text))


def test_refuses_what_is_not_text(tmp_path):
    (tmp_path / "wide.csv").write_bytes(CLEAN.encode("utf-16"))
    with pytest.raises(UsageError, match=r"wide\.csv:1: this is not UTF-8"):
        read(tmp_path / "wide.csv")
    with pytest.raises(UsageError, match=r"cannot read .*absent\.csv: No such file"):
        read(tmp_path / "absent.csv")


def test_clblast_client():
    rows = parse(CLBLAST + CLBLAST).rows
    assert [(r.kernel, r.gflops, r.peer) for r in rows] == [("CLBlast", 812.4, False), ("CPU BLAS", 40.5, True)] * 2
    assert rows[0].shape == Shape(1024, 129, 1048576, 1, "row", "nt")


def test_google_benchmark():
    name = "cuda/tuned/8x4x2@5/s/row/nt/threads:1/manual_time"
    text = benchmarks(
        {"name": name, "FLOP/s": 3e9},
        {"name": name + "_median", "run_name": name, "run_type": "aggregate", "aggregate_name": "median", "FLOP/s": 1},
        {"run_name": "BM_mine<8>/256/real_time", "run_type": "aggregate", "aggregate_name": "median", "GFLOPS": 7},
        {"name": "BM_other/m:1/n:2/k:3", "error_occurred": True, "error_message": "crash: SIGSEGV"},
        gpu="Card",
        host_name="laptop",
    )
    assert [(r.kernel, r.shape, r.status, r.gflops, r.machine) for r in parse(text).rows] == [
        ("cuda/tuned", Shape(8, 4, 2, 5, "row", "nt"), "pass", pytest.approx(3), "Card"),
        ("BM_mine<8>", Shape(256, 256, 256), "pass", 7, "laptop"),
        ("BM_other", Shape(1, 2, 3), "crash", None, "laptop"),
    ]


def test_the_tuners_trials():
    *_, best, invalid = parse(TRIALS).trials
    assert (best.parameters, best.gflops) == ({"MC": 96, "KC": 256, "NC": 1024}, 72.5)
    assert (invalid.gflops, invalid.reason) == (None, "too large, for L2")
