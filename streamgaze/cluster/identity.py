"""Ids that stay with clusters while their labels change."""

import itertools
from collections import defaultdict

from streamgaze.events import Event
from streamgaze.events.gct import ClusterGone, ClusterMerge, ClusterNew, ClusterSplit


class ClusterIds:
    def __init__(self) -> None:
        self.ids: list[int] = []  # by label
        self._fresh = itertools.count(1)

    def regroup(self, pairs: list[list[int]], centres: list[list[float]], t: float, t_decided: float) -> list[Event]:
        """Follow a change, given as (old label, new label, shared core points). An id goes with the largest share."""
        old_ids, ids = self.ids, [0] * len(centres)
        heir: dict[int, int] = {}
        parent: dict[int, int] = {}
        for old, new, _ in sorted(pairs, key=lambda pair: -pair[2]):
            heir.setdefault(old, new)
            parent.setdefault(new, old)
            if not ids[new] and old_ids[old] not in ids:
                ids[new] = old_ids[old]

        born: list[Event] = []
        parts, merged = defaultdict(list), defaultdict(list)
        for new, (x, y, _size) in enumerate(centres):
            if not ids[new]:
                ids[new] = next(self._fresh)
                if new in parent:
                    parts[old_ids[parent[new]]].append(ids[new])
                else:
                    born.append(ClusterNew(t, t_decided, ids[new], x, y))
        gone: list[Event] = []
        for old, old_id in enumerate(old_ids):
            if old not in heir:
                gone.append(ClusterGone(t, t_decided, old_id))
            elif old_id not in ids:
                merged[ids[heir[old]]].append(old_id)
        self.ids = ids
        return [
            *gone,
            *(ClusterSplit(t, t_decided, *split) for split in parts.items()),
            *(ClusterMerge(t, t_decided, *merge) for merge in merged.items()),
            *born,
        ]
