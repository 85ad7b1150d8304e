"""Joining patches into objects."""

import heapq

import numpy as np
from jaxtyping import Float, Int

from his_gpt_core.perception.geometry import components


def join_by_average(
    count: int,
    pairs: Int[np.ndarray, "pairs 2"],
    chances: Float[np.ndarray, " pairs"],
    weights: Float[np.ndarray, " pairs"],
    least_chance: float,
) -> Int[np.ndarray, " count"]:
    """Average linkage: keep joining the two groups whose pairs are likeliest, on the whole, to belong together.

    One wrong pair does not weld a chair to its table, as it would with connected components.
    """
    links: list[dict[int, tuple[float, float]]] = [{} for _ in range(count)]
    queue = []
    for (first, second), chance, weight in zip(
        pairs.tolist(), chances.tolist(), weights.tolist(), strict=True
    ):
        links[first][second] = links[second][first] = link = (chance * weight, weight)
        if chance > least_chance:
            queue.append((-chance, first, second, link))
    heapq.heapify(queue)
    joins = []
    while queue:
        _, kept, gone, link = heapq.heappop(queue)
        if links[kept].get(gone) is not link:
            continue
        if len(links[kept]) < len(links[gone]):
            kept, gone = gone, kept
        joins.append((kept, gone))
        del links[kept][gone], links[gone][kept]
        for other, (total, weight) in links[gone].items():
            del links[other][gone]
            more_total, more_weight = links[kept].get(other, (0.0, 0.0))
            links[kept][other] = links[other][kept] = link = (
                total + more_total,
                weight + more_weight,
            )
            if link[0] > least_chance * link[1]:
                heapq.heappush(queue, (-link[0] / link[1], kept, other, link))
        links[gone] = {}
    return components(count, np.array(joins, int).reshape(-1, 2))
