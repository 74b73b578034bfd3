"""The module scipy.spatial."""

from scipy.spatial import distance


def distance_matrix(x, y, p=2, threshold=1000000):
    return distance.cdist(x, y, "minkowski", p=p)
