"""A histogram in DaCe's dialect: a map, an explicit tasklet and write-conflict resolution."""

import dace

N = dace.symbol("N")


@dace.program
def histogram(samples: dace.float64[N], counts: dace.int64[64]):
    for i in dace.map[0:N]:
        with dace.tasklet:
            x << samples[i]
            count >> counts(1, lambda a, b: a + b)[:]
            count[min(int(x * 32), 63)] = 1
