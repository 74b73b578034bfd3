"""Scripts in DaCe's dialect, for the tests of the dialect and the server, and its benchmark."""

BLEND = """
import sys

import dace
import numpy as np

N = dace.symbol("N")


@dace.program
def blend(a: dace.float64[N], b: dace.float64[N]):
    for i in dace.map[0:N]:
        with dace.tasklet:
            x << a[i]
            y >> b[i]
            y = 2 * x
    for i in dace.map[0:N]:
        a[i] = b[i] + 1


if __name__ == "__main__":
    a = np.arange(100.0)
    blend(a, np.zeros(100))
    print(sys.argv[0], a.sum())
"""

PRODUCTS = """
import dace

N = dace.symbol("N")


@dace.program
def products(a: dace.float64[N, N], b: dace.float64[N, N]):
    return a @ b @ a
"""

FOREVER = """
import os, time
print("pid", os.getpid(), flush=True)
time.sleep(1000)
"""
