"""The counts that a rubric may ask for, from the columns that the tracer and the simulator write."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from gemmlab.readers.sheet import Record

# What gives a count: the CPU's tracer, the GPU simulator, or the harness as it watches a kernel's threads.
TRACER, SIMULATOR, WATCH = "tracer", "simulator", "watch"
LEAST_SEEN, MOST_SEEN = 0.95, 1.6  # multiply-adds, over m n k. Whole tiles at the edges add some.


class Count(NamedTuple):
    tool: str
    meaning: str
    of_row: Callable[[Record], float | None]  # None if it cannot be told


def column(name: str) -> Callable[[Record], float | None]:
    return lambda row: row.number(name)


def over(top: str, bottom: str) -> Callable[[Record], float | None]:
    return lambda row: (row.number(top) or 0) / below if (below := row.number(bottom)) else None


def per_multiply_add(name: str) -> Callable[[Record], float | None]:
    return lambda row: (row.number(name) or 0) / (row.whole("m") * row.whole("n") * row.whole("k"))


def operand_bytes(row: Record) -> int:
    return 8 * row.whole("k") * (row.whole("m") + row.whole("n"))


def traced(name: str, meaning: str) -> dict[str, Count]:
    return {name: Count(TRACER, meaning, column(name))}


COUNTS = {
    **traced("strided_share", "share of the loads that leap from column to column"),
    **traced("loads_per_fma", "loads for each multiply-add instruction"),
    **traced("stores_per_fma", "stores for each multiply-add instruction"),
    **traced("l1_bytes_per_madd", "bytes that miss a 32 KB cache, for each multiply-add"),
    **traced("l2_bytes_per_madd", "bytes that miss a 512 KB cache, for each multiply-add"),
    **traced("packed_a_share", "share of A's loads that come from a copy"),
    **traced("packed_b_share", "share of B's loads that come from a copy"),
    **traced("a_copies", "copies made of each entry of A"),
    **traced("b_copies", "copies made of each entry of B"),
    **traced("lanes_per_fma", "numbers in each multiply-add instruction"),
    "threads_at_once": Count(WATCH, "threads that work at the same time", column("threads_at_once")),
    "sectors_per_request": Count(
        SIMULATOR, "32-byte sectors for each warp's global load", over("global_load_sectors", "global_load_requests")
    ),
    "global_bytes_per_madd": Count(
        SIMULATOR, "bytes loaded from global memory for each multiply-add", per_multiply_add("global_load_bytes")
    ),
    "shared_bytes_per_madd": Count(
        SIMULATOR, "bytes loaded from shared memory for each multiply-add", per_multiply_add("shared_load_bytes")
    ),
    "shared_reuse": Count(
        SIMULATOR, "loads of each byte that is stored in shared memory", over("shared_load_bytes", "shared_store_bytes")
    ),
    "conflicts_per_request": Count(
        SIMULATOR, "bank conflicts for each warp's shared load", over("bank_conflicts", "shared_load_requests")
    ),
    "tensor_share": Count(
        SIMULATOR, "share of the multiply-adds on tensor cores", per_multiply_add("tensor_multiply_adds")
    ),
    "overlapped_share": Count(
        SIMULATOR,
        "share of the global loads under way while it multiplies",
        over("overlapped_bytes", "global_load_bytes"),
    ),
}


def implausible(row: Record, tool: str) -> str:
    """Why these counts cannot be those of the product; empty if they can."""
    if tool == TRACER and not LEAST_SEEN <= (seen := row.number("traced_madds") or 0) <= MOST_SEEN:
        return f"The tracer saw {seen:.0%} of the multiply-adds that the product needs, so its counts show nothing."
    if tool == SIMULATOR and (row.number("global_load_bytes") or 0) < operand_bytes(row):
        return "Its kernels loaded less than A and B hold, so the product was not computed on the simulated card."
    return ""
