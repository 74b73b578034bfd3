import bits


def hamming_distance(a, b):
    return bits.count(a ^ b)
