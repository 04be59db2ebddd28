"""Checks numpy's products, with whatever BLAS it is given, against einsum, which uses none. --time times some."""

import sys
import timeit

import numpy as np

random = np.random.default_rng(1)


def integers(rows, cols, dtype):
    real, imaginary = random.integers(-9, 10, (2, rows, cols))
    return (real + 1j * imaginary if np.issubdtype(dtype, np.complexfloating) else real).astype(dtype)


for dtype in np.float32, np.float64, np.complex64, np.complex128:
    for m, n, k in (2, 3, 4), (31, 17, 29), (130, 70, 450), (900, 5, 40):
        a, b = integers(m, k, dtype), integers(k, n, dtype)
        for x, y in (a, b), (a.T.copy().T, b), (a, b.T.copy().T), (a[:, 1:], b[1:]), (a, a.T), (b.T, b):
            np.testing.assert_array_equal(x @ y, np.einsum("ik,kj->ij", x, y))
    square = integers(300, 300, dtype) + 400 * np.eye(300, dtype=dtype)
    np.testing.assert_allclose(np.linalg.solve(square, square), np.eye(300), atol=300 * np.finfo(dtype).eps)

if "--time" in sys.argv:
    for shape in (10_000, 8, 8), (32, 32), (200, 200), (2000, 2000):
        a, b = random.random((2, *shape))
        for name, product in ("a @ b", lambda a=a, b=b: a @ b), ("a @ a.T", lambda a=a: a @ a.swapaxes(-1, -2)):
            calls = max(1, 200_000 // a.size)
            seconds = min(timeit.repeat(product, number=calls, repeat=7)) / calls
            print(f"  {name:8} {' x '.join(map(str, shape)):14} {seconds * 1e6:10.1f} us")
