"""Groups by proximity, for layouts that name none."""

import numpy as np
from numpy.typing import NDArray

from streamgaze.search.process import MEMORY_ITEMS

CLEAR_GAP = 2.5  # times the usual distance between neighbours


def group_by_proximity(xy: NDArray[np.float64]) -> list[list[int]]:
    """Split Ward's tree until every group fits in short-term memory and has no clear gap in it."""
    if len(xy) < 2:
        return [[0]] * len(xy)
    # SciPy is slow to import, and layouts that name their groups do not need it.
    from scipy.cluster.hierarchy import linkage, to_tree
    from scipy.spatial.distance import pdist, squareform

    condensed = pdist(xy)
    distances = squareform(condensed)
    np.fill_diagonal(distances, np.inf)
    nearest = distances.min(axis=1)
    groups = []
    pending = [to_tree(linkage(condensed, "ward"))]
    while pending:
        node = pending.pop()
        members = node.pre_order()
        if not node.is_leaf():
            gap = distances[np.ix_(node.left.pre_order(), node.right.pre_order())].min()
            if len(members) > MEMORY_ITEMS or gap > CLEAR_GAP * np.median(nearest[members]):
                pending += [node.left, node.right]
                continue
        groups.append(sorted(members))
    return sorted(groups)
