"""The CSV files of ./test_gemm: its results, its counts, and the tuner's trials."""

from __future__ import annotations

from gemmlab.readers.sheet import LineError, Record, Sheet, printable
from gemmlab.results import (
    PASSES,
    PRECISION_NAMES,
    STATUSES,
    Case,
    GpuCounts,
    Row,
    Setting,
    Shape,
    Trial,
    names_gpu_kernel,
)

RESULT_COLUMNS = ("kernel", "precision", "layout", "transa", "transb", "m", "n", "k", "threads", "status", "gflops")
TRACE_COLUMNS = (*RESULT_COLUMNS[:-1], "l2_bytes_per_madd")
TRIAL_COLUMNS = ("kernel", "device", "precision", "m", "n", "k", "status", "reason", "gflops")

PRECISIONS = {letter: letter for letter in PRECISION_NAMES}
LAYOUTS = {"row": "row", "col": "col", "101": "row", "102": "col"}
TRANSPOSES = {"n": "n", "t": "t", "c": "c", "111": "n", "112": "t", "113": "c"}
USUAL_PEERS = ("openblas", "blis", "mkl", "cublas", "cublasxt", "clblast")  # for files with no column of roles
SECTOR_BYTES = 32
BANDWIDTHS = {"L1": "l1_gbs", "L2": "l2_gbs", "L3": "l3_gbs", "memory": "memory_gbs"}


def read_shape(record: Record) -> Shape:
    return Shape(
        record.whole("m"),
        record.whole("n"),
        record.whole("k"),
        record.whole("batch", 1),
        record.choice("layout", LAYOUTS),
        record.choice("transa", TRANSPOSES) + record.choice("transb", TRANSPOSES),
    )


def read_rows(sheet: Sheet) -> list[Row]:
    statuses = {status: status for status in STATUSES}
    return [read_row(record, record.choice("status", statuses)) for record in sheet]


def read_traced_bytes(sheet: Sheet) -> dict[Case, float | None]:
    return {row.case: record.number("l2_bytes_per_madd") for row, record in zip(read_rows(sheet), sheet)}


def read_gpu_counts(record: Record) -> GpuCounts | None:
    """None for a row that was not counted, or has no multiply-adds to count by."""
    if not record.text("global_load_requests"):
        return None
    shape = read_shape(record)
    multiply_adds = shape.volume * shape.batch
    if not multiply_adds:
        return None

    def total(*columns: str) -> float:
        return sum(record.number(column) or 0 for column in columns)

    return GpuCounts(
        SECTOR_BYTES * total("global_load_sectors", "global_store_sectors") / multiply_adds,
        total("shared_load_bytes", "shared_store_bytes") / multiply_adds,
        total("global_load_sectors") / (total("global_load_requests") or 1),
        total("bank_conflicts") / (total("shared_load_wavefronts", "shared_store_wavefronts") or 1),
        min(1, total("overlapped_bytes") / (min(total("global_load_bytes"), total("shared_store_bytes")) or 1)),
        min(1, total("tensor_multiply_adds") / multiply_adds),
    )


def read_row(record: Record, status: str) -> Row:
    kernel = record.text("kernel")
    if not kernel:
        raise record.refuse("kernel", "a name")
    gflops = record.number("gflops") if status in PASSES else None
    if gflops is None and status in PASSES and record.text("seconds"):
        raise record.refuse("gflops", "a number, since there is a time")
    beta = record.number("beta")
    return Row(
        kernel=kernel,
        status=status,
        shape=read_shape(record) if record.text("m") or gflops is not None else None,
        setting=Setting(
            names_gpu_kernel(kernel) or bool(record.text("floor_seconds") or record.text("simulated")),
            record.choice("precision", PRECISIONS),
            record.whole("threads", 1 if gflops is None else None),
        ),
        gflops=gflops or None,
        spread=record.number("spread"),
        beta=1 if beta is None else beta,
        peer=record.text("role").lower() == "peer" if "role" in record.cells else kernel.lower() in USUAL_PEERS,
        peak_gflops=record.number("peak_gflops"),
        bandwidths={level: rate for level, column in BANDWIDTHS.items() if (rate := record.number(column))},
        counts=read_gpu_counts(record) if status in PASSES else None,
        version=record.text("version"),
        machine=record.text("machine"),
        compiler=record.text("compiler"),
        command=record.text("command"),
        seed=record.text("seed"),
        effective=record.text("method").lower() in ("effective", "normwise"),
    )


def read_trials(sheet: Sheet) -> list[Trial]:
    """The parameters are the columns named in capitals."""
    parameters = {
        printable(title): name
        for title, name in zip(sheet.header, sheet.names)
        if title.isupper() and name not in (*TRIAL_COLUMNS, "seconds")
    }
    if not parameters:
        raise LineError(sheet.header_line, "the header names no parameter, in capitals, such as MC")
    return [read_trial(record, parameters) for record in sheet]


def read_trial(record: Record, parameters: dict[str, str]) -> Trial:
    passed = record.choice("status", {"pass": "pass", "invalid": "invalid"}) == "pass"
    gflops = record.number("gflops") if passed else None
    if passed and gflops is None:
        raise record.refuse("gflops", "a number, since the trial passed")
    shape = Shape(record.whole("m"), record.whole("n"), record.whole("k"))
    precision = PRECISION_NAMES[record.choice("precision", PRECISIONS)]
    return Trial(
        search=f"{record.text('kernel')} on {record.text('device')}, {precision} precision, {shape}",
        parameters={title: record.whole(name) for title, name in parameters.items()},
        gflops=gflops,
        reason=record.text("reason"),
    )
