"""Disjoint sets, compiled."""

import numba
import numpy as np


@numba.njit(cache=True)
def find_root(parent: np.ndarray, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@numba.njit(cache=True, nogil=True)
def components(count: int, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Each node's connected component (count,), numbered from 0, given edges from `start` to `end`."""
    parent = np.arange(count)
    for edge in range(len(start)):
        a, b = find_root(parent, start[edge]), find_root(parent, end[edge])
        parent[max(a, b)] = min(a, b)
    component, found = np.arange(count), 0
    for node in range(count):
        root = find_root(parent, node)
        component[node] = found if root == node else component[root]
        found += root == node
    return component
