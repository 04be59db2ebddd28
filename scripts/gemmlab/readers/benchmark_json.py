"""Google Benchmark's JSON: that of ./bench_gemm, or of any benchmark with sizes in its name and a FLOP/s counter."""

from __future__ import annotations

import json
import math
import re
from typing import Any

from gemmlab.readers.sheet import LineError, printable
from gemmlab.results import FAILURES, Row, Setting, Shape, names_gpu_kernel

# packed/64x32x16@8/d/col/nt/threads:2/manual_time, BM_mine/256 or BM_mine/m:64/n:32/k:16
NAME = re.compile(
    r"(?P<kernel>.+?)/(?:\w+:)?(?P<m>\d{1,10})(?:[x/](?:\w+:)?(?P<n>\d{1,10})[x/](?:\w+:)?(?P<k>\d{1,10}))?"
    r"(?:@(?P<batch>\d{1,10}))?(?:/(?P<precision>[hsdcz])/(?P<layout>row|col)/(?P<transposes>[ntc]{2}))?"
    r"(?P<suffixes>(?:/(?:min_\w+|iterations|repeats|threads):[\d.]+|/(?:real|manual|process)_time)*)"
)
COUNTER = re.compile(r"(?P<prefix>[mgt]?)flop(?:s|s?/s|s_per_second)", re.IGNORECASE)
GFLOPS_PER_UNIT = {"": 1e-9, "m": 1e-3, "g": 1, "t": 1e3}


def read_rows(text: str) -> list[Row]:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise LineError(error.lineno, f"the JSON is broken: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise LineError(1, f"the JSON is broken: {error}") from error
    entries, context = document.get("benchmarks"), document.get("context", {})
    if not (isinstance(entries, list) and all(isinstance(part, dict) for part in [context, *entries])):
        raise LineError(1, 'this JSON is not Google Benchmark\'s: it has no list of "benchmarks"')
    # Repetitions give the spread. With --benchmark_report_aggregates_only there is only their median.
    repeated = {name_of(entry) for entry in entries if "aggregate_name" not in entry}
    chosen = [e for e in entries if e.get("aggregate_name") == (None if name_of(e) in repeated else "median")]
    if not chosen:
        raise LineError(1, "there are no benchmarks in it")
    facts = {key: printable(str(value)) for key, value in context.items()}
    rows = []
    for entry in chosen:
        try:
            rows.append(read_row(entry, facts))
        except ValueError as error:
            line = text.count("\n", 0, max(text.find(json.dumps(name_of(entry))), 0)) + 1
            raise LineError(line, f"the benchmark '{printable(name_of(entry))[:80]}' {error}") from error
    return rows


def name_of(entry: dict[str, Any]) -> str:
    return str(entry.get("run_name", entry.get("name", "")))


def read_row(entry: dict[str, Any], facts: dict[str, str]) -> Row:
    name = NAME.fullmatch(printable(name_of(entry)))
    if not name:
        raise ValueError("has no size in its name, as in NAME/256 or NAME/64/32/16")
    kernel, status = name["kernel"], status_of(entry)
    m, n, k = (int(name[dimension] or name["m"]) for dimension in "mnk")
    threads = re.search(r"threads:(\d+)", name["suffixes"])
    gpu = names_gpu_kernel(kernel)
    return Row(
        kernel=kernel,
        status=status,
        shape=Shape(m, n, k, int(name["batch"] or 1), name["layout"] or "col", name["transposes"] or "nn"),
        setting=Setting(gpu, name["precision"] or "", int(threads[1]) if threads else 1),
        gflops=(gflops_of(entry) or None) if status == "pass" else None,
        beta=0 if facts.get("beta") == "0" else 1,
        peer=f"peer {kernel}" in facts,
        effective=f"effective {kernel}" in facts,
        version=facts.get(f"peer {kernel}", ""),
        machine=facts.get("gpu" if gpu else "machine", facts.get("host_name", "")),
        compiler=facts.get(f"built {kernel}", ""),
        command=facts.get("command", ""),
        seed=facts.get("seed", ""),
    )


def status_of(entry: dict[str, Any]) -> str:
    """./bench_gemm starts an error's message with the verdict."""
    verdict = str(entry.get("error_message", "")).partition(":")[0]
    if entry.get("skipped") or verdict == "skipped":
        return "skipped"
    if entry.get("error_occurred"):
        return verdict if verdict in FAILURES else "wrong"
    return "pass"


def gflops_of(entry: dict[str, Any]) -> float:
    for key, value in entry.items():
        if counter := COUNTER.fullmatch(key):
            if not isinstance(value, (int, float)) or not 0 <= value < math.inf:
                raise ValueError(f"has a {key} that is not a number, 0 or more")
            return value * GFLOPS_PER_UNIT[counter["prefix"].lower()]
    raise ValueError("has no counter named FLOP/s, FLOPS or GFLOPS")
