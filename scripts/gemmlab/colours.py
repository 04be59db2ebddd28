"""A kernel's colour follows from its name alone, so it is the same in every chart.

The rungs have Paul Tol's muted colours and other kernels Okabe and Ito's brighter ones. Both sets were made
for colour-blind readers. Peers are grey. In grey print the markers tell kernels apart.
"""

from __future__ import annotations

from collections.abc import Iterable
from zlib import crc32

FAILED = "#B2182B"

# Each colour's rungs, on different ladders.
RUNGS = {
    "#CC6677": ("naive",),
    "#DDCC77": ("loop_order", "coalesced"),
    "#999933": ("register_tile", "register_tiles"),
    "#88CCEE": ("blocked", "shared_tiles"),
    "#44AA99": ("packed", "pipeline"),
    "#117733": ("simd", "tensor_cores"),
    "#AA4499": ("threads", "streamed"),
    "#882255": ("small", "small_shapes"),
    "#332288": ("tuned", "libgemmlab"),
}
PEERS = {"#000000": ("openblas", "cublas"), "#666666": ("blis", "cublasxt", "clblast"), "#A0A0A0": ("mkl", "netlib")}
OTHERS = ("#E69F00", "#D55E00", "#0072B2", "#56B4E9", "#009E73", "#CC79A7")
MARKERS = "v^<>sDPpo*Xdh"

KNOWN = {name: (colour, i) for i, (colour, names) in enumerate({**RUNGS, **PEERS}.items()) for name in names}


def look_of(kernel: str) -> tuple[str, int]:
    code = crc32(kernel.encode())
    return KNOWN.get(kernel.lower().rpartition("/")[2], (OTHERS[code % len(OTHERS)], code // len(OTHERS)))


def colour_of(kernel: str) -> str:
    return look_of(kernel)[0]


def markers_for(kernels: Iterable[str]) -> dict[str, str]:
    """Each kernel's usual marker or, if another in this chart has that, the next free one."""
    markers: dict[str, str] = {}
    for kernel in sorted(set(kernels), key=lambda name: (colour_of(name) in OTHERS, name)):
        usual = look_of(kernel)[1] % len(MARKERS)
        choices = MARKERS[usual:] + MARKERS[:usual]
        markers[kernel] = min(choices, key=list(markers.values()).count)
    return markers
