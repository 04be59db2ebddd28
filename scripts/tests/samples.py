"""Results files, made to order."""

import csv
import io
import json

USUAL = {
    "kernel": "packed",
    "precision": "d",
    "layout": "col",
    "transa": "n",
    "transb": "n",
    "m": 64,
    "n": 64,
    "k": 64,
    "threads": 1,
    "status": "pass",
    "seconds": 3.5e-05,
    "gflops": 17.25,
    "spread": 0.004,
    "batch": 1,
    "beta": 1,
    "role": "kernel",
    "version": "",
    "peak_gflops": 140.5,
    "machine": "Acme 9",
    "seed": 7,
    "l1_gbs": 500,
    "memory_gbs": 40,
    "compiler": "g++ 12 -O3",
    "command": "./test_gemm packed --seed 7",
}


def row(kernel="packed", gflops=17.25, size=64, **changes):
    return {**USUAL, "kernel": kernel, "gflops": gflops, "m": size, "n": size, "k": size, **changes}


def peer(kernel="OpenBLAS", gflops=100, size=64, **changes):
    return row(kernel, gflops, size, **{"role": "peer", "version": "0.3.1", "compiler": "", **changes})


def sheet(*rows, columns=tuple(USUAL), **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore", **{"lineterminator": "\n", **dialect})
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def benchmarks(*entries, **context):
    return json.dumps({"context": context, "benchmarks": list(entries)}, indent=1)


TRIALS = """kernel,device,precision,m,n,k,status,reason,seconds,gflops,MC,KC,NC
packed,Acme 9,d,512,512,512,pass,,0.1,50,48,128,1024
packed,Acme 9,d,512,512,512,pass,,0.1,61.5,48,128,2048
packed,Acme 9,d,512,512,512,pass,,0.1,72.5,96,256,1024
packed,Acme 9,d,512,512,512,invalid,"too large, for L2",,999,192,512,1024
"""


def padded(*cells):
    return ";".join(f"{cell:>9}" for cell in cells) + "\n"


CLBLAST = (
    "\n* Options given/available:\n    -m 1024 \n    -precision 64 (double) \n\n"
    + " " * 140
    + " | <--       CLBlast       --> | <--      CPU BLAS       --> |\n"
    + padded(*["m", "n", "k", "layout", "transA", "transB", "lda", "ldb", "ldc", "offa", "offb", "offc"])[:-1]
    + ";"
    + padded("alpha", "beta", "ms_1", "GFLOPS_1", "GBs_1", "ms_3", "GFLOPS_3", "GBs_3")
    + padded("1K", 129, "1M", 101, 111, 112, "1K", "1K", "1K", 0, 0, 0, "2.00", "2.00", 1.5, 812.4, 9.1, 9, 40.5, 1.0)
)
