"""Merges numbered things into groups, each known by its lowest number (union-find)."""


class UnionFind:
    def __init__(self, size: int) -> None:
        self._parent = list(range(size))

    def join(self, one: int, other: int) -> None:
        first, second = sorted((self._first(one), self._first(other)))
        self._parent[second] = first

    def firsts(self) -> list[int]:
        """For each number, the lowest in its group."""
        return [self._first(number) for number in range(len(self._parent))]

    def _first(self, number: int) -> int:
        parent = self._parent
        while parent[number] != number:
            parent[number] = parent[parent[number]]
            number = parent[number]
        return number
