"""A search bounded by a fifth power stops where Python stops."""


def kernel(n, limit):
    count = 0
    for i in range(n):
        if i**5 < limit:
            count += 1
    return count


def inputs():
    return 20000, 10**15
