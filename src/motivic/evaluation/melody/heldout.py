"""The tunes that a model is measured on, and those that it is compared with."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from motivic.corpus.folder import Library
from motivic.corpus.piece import Piece
from motivic.corpus.seen import Seen
from motivic.corpus.split import families
from motivic.errors import RequestError
from motivic.music import Tune

_MAX_TUNES = 1000


@dataclass(frozen=True)
class HeldOut:
    #: The tunes of each corpus.
    corpora: Mapping[str, Sequence[Tune]]
    #: Other real tunes, on which the trigram model is fitted.
    reference: Sequence[Piece]
    #: Whether the model learned from `reference`, so that copies of it can be counted.
    learned: bool = True

    def __post_init__(self) -> None:
        corpora = {name: numbered(tunes, name) for name, tunes in self.corpora.items()}
        object.__setattr__(self, "corpora", corpora)

    @property
    def tunes(self) -> list[Tune]:
        return [tune for tunes in self.corpora.values() for tune in tunes]

    @classmethod
    def of(cls, library: Library, seen: Iterable[str], random: np.random.Generator) -> "HeldOut":
        """The tunes with no version that the model has seen. Each subfolder is a corpus.

        If it has seen few of the folder's, every second family serves as the reference.
        """
        pieces, family = library.pieces, families(library.pieces)
        model = Seen(seen)
        known = {f for f, piece in zip(family, pieces, strict=True) if piece in model}
        every = sorted(set(family))
        if not (learned := len(known) >= len(every) / 4):
            known.update(every[::2])
        reference = [piece for f, piece in zip(family, pieces, strict=True) if f in known]
        unseen = [piece for f, piece in zip(family, pieces, strict=True) if f not in known]
        if not unseen:
            cause = (
                "the model or its base has seen them all"
                if learned
                else "it needs two different ones"
            )
            raise RequestError(f"no tunes are left to measure on: {cause}")
        corpora = defaultdict(list)
        for index in sorted(random.permutation(len(unseen))[:_MAX_TUNES]):
            folder, inside, _ = unseen[index].name.partition("/")
            corpora[folder if inside else "."].append(library.tune(unseen[index]))
        return cls(corpora, reference, learned)


def numbered(tunes: Iterable[Tune], corpus: str = "") -> list[Tune]:
    """The tunes with titles that differ, so that a phrase's title tells which tune it is from."""
    return [replace(tune, title=f"{corpus} {number}") for number, tune in enumerate(tunes, 1)]
