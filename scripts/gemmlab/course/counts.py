"""The counts that a rubric may ask for, from the columns that the tracer and the simulator write."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from gemmlab.readers.sheet import Record

# What gives a count: the CPU's tracer, the GPU simulator, or the harness as it watches a kernel's threads.
TRACER, SIMULATOR, WATCH = "tracer", "simulator", "watch"
UNVECTORISED = "unvectorised"  # the tracer again, on a build that has only the vectors that the student wrote
TRACERS = (TRACER, UNVECTORISED)
# The multiply-adds that may be seen, over m n k. Strassen's method saves some, and whole tiles at the edges add some.
LEAST_SEEN, MOST_SEEN = 0.6, 1.6
SECTOR_BYTES = 32


class Count(NamedTuple):
    tool: str
    meaning: str
    of_row: Callable[[Record], float]  # raises ZeroDivisionError where there was nothing to count


def cell(row: Record, column: str) -> float:
    return row.number(column) or 0


def multiply_adds(row: Record) -> float:
    return cell(row, "m") * cell(row, "n") * cell(row, "k")


def per_needed_fma(row: Record, column: str) -> float:
    """Multiply-adds that the product does not need must not thin a count out."""
    return cell(row, column) * max(1, cell(row, "traced_madds"))


def as_traced(column: str, meaning: str) -> dict[str, Count]:
    return {column: Count(TRACER, meaning, lambda row: cell(row, column))}


def per_fma(column: str, things: str) -> dict[str, Count]:
    return {
        column: Count(TRACER, f"{things} for each multiply-add instruction", lambda row: per_needed_fma(row, column))
    }


def per_madd(column: str, things: str) -> Count:
    return Count(SIMULATOR, f"{things} for each multiply-add", lambda row: cell(row, column) / multiply_adds(row))


def ratio(top: str, bottom: str, meaning: str, scale: float = 1) -> Count:
    return Count(SIMULATOR, meaning, lambda row: scale * cell(row, top) / cell(row, bottom))


COUNTS = {
    **as_traced("strided_share", "share of the loads that leap through memory"),
    **per_fma("loads_per_fma", "loads"),
    **per_fma("stores_per_fma", "stores"),
    **per_fma("spills_per_fma", "spills"),
    "loaded_bytes_per_madd": Count(
        TRACER,
        "bytes loaded into registers for each multiply-add",
        lambda row: per_needed_fma(row, "loads_per_fma") * cell(row, "bytes_per_load") / cell(row, "lanes_per_fma"),
    ),
    **as_traced("l1_bytes_per_madd", "bytes that miss a 32 KB cache, for each multiply-add"),
    **as_traced("l2_bytes_per_madd", "bytes that miss a 512 KB cache, for each multiply-add"),
    **as_traced("l3_bytes_per_madd", "bytes that miss an 8 MB cache, for each multiply-add"),
    **as_traced("packed_a_share", "share of A's loads that come from a copy"),
    **as_traced("packed_b_share", "share of B's loads that come from a copy"),
    **as_traced("a_copies", "copies made of each entry of A"),
    **as_traced("b_copies", "copies made of each entry of B"),
    **as_traced("lanes_per_fma", "numbers in each multiply-add instruction"),
    "written_lanes_per_fma": Count(
        UNVECTORISED, "numbers in each multiply-add, with no vectoriser", lambda row: cell(row, "lanes_per_fma")
    ),
    **as_traced("busiest_thread_share", "the busiest thread's share of the multiply-adds"),
    "threads_at_once": Count(WATCH, "threads that work at the same time", lambda row: cell(row, "threads_at_once")),
    "load_traffic": ratio("global_load_sectors", "global_load_bytes", "bytes moved for each byte loaded", SECTOR_BYTES),
    "store_traffic": Count(
        SIMULATOR,
        "bytes moved for each byte of C",
        lambda row: SECTOR_BYTES * cell(row, "global_store_sectors") / (8 * cell(row, "m") * cell(row, "n")),
    ),
    "global_bytes_per_madd": per_madd("global_load_bytes", "bytes loaded from global memory"),
    "shared_bytes_per_madd": per_madd("shared_load_bytes", "bytes loaded from shared (local) memory"),
    "shared_reuse": ratio("shared_load_bytes", "shared_store_bytes", "loads of each byte in shared (local) memory"),
    "conflicts_per_request": ratio("bank_conflicts", "shared_load_requests", "bank conflicts for each warp's load"),
    "tensor_share": per_madd("tensor_multiply_adds", "multiply-adds on tensor cores"),
    "overlapped_share": ratio(
        "overlapped_bytes", "global_load_bytes", "share of the loads that overlap the multiplying"
    ),
}


def figure(name: str, row: Record) -> float | None:
    try:
        return COUNTS[name].of_row(row)
    except ZeroDivisionError:
        return None


def implausible(row: Record, tool: str) -> str:
    """Why these counts cannot be those of the product; empty if they can."""
    if tool in TRACERS and not LEAST_SEEN <= (seen := cell(row, "traced_madds")) <= MOST_SEEN:
        return f"The tracer saw {seen:.0%} of the multiply-adds that the product needs, so its counts show nothing."
    if tool == SIMULATOR and cell(row, "global_load_bytes") < 8 * cell(row, "k") * (cell(row, "m") + cell(row, "n")):
        return "Its kernels loaded less than A and B hold, so the product was not computed on the simulated card."
    return ""
