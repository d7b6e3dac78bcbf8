"""The options of `vary`, checked and put in one form."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from motivic import arguments
from motivic.arguments import FREE, Bars
from motivic.concepts.concept import Concept
from motivic.concepts.named import CONCEPTS
from motivic.errors import RequestError
from motivic.music import Key, Note

DEFAULT_AMOUNT = 0.5
#: Can be kept like a concept, though it is none: its sequence has no times.
PITCHES = "pitches"

#: Notes of the tune, indices into `tune.notes`, or a text such as `"0,3-5"` or `"4:1,8:2-3"`.
Notes: TypeAlias = str | int | Note | Iterable[int | Note]


@dataclass(frozen=True)
class Request:
    concept: str | Concept
    #: How far the latent moves in each space, or None where it stays.
    concept_amount: float | None
    residual_amount: float | None
    #: Whether the amounts scale the posteriors' covariances, which is the paper's way.
    scales_covariance: bool = False
    #: Whether the pitches all stay, in a new rhythm.
    keeps_pitches: bool = False
    bars: Bars | None = None
    lock_bars: Bars | None = None
    lock_notes: Notes | None = None
    key: str | Key | None = None
    pitch_range: str | Sequence[int | str] | None = None
    end: str | int | None = None
    #: Whether the whole tune, moved up or down, counts as a variation.
    allows_transposition: bool = False
    #: Whether the tune itself counts, at an amount of 0: it is new, having been moved to a key.
    allows_source: bool = False
    #: Whether a kept skeleton's words stay in place, while notes without words are added.
    adds_melismas: bool = False
    #: Whether bars and half bars that share a rhythm or a shape must still share it.
    ties_motifs: bool = True
    #: Whether a new rhythm may have sixteenths, though the tune has none.
    allows_sixteenths: bool = False
    #: The pitches that suit the first note and the last, where the tune is a section of a piece.
    joins: tuple[Set[int], Set[int]] | None = None

    @classmethod
    def parse(
        cls,
        keep: str | Concept | None = None,
        change: str | Concept | None = None,
        concept: str | Concept | None = None,
        amount: object = DEFAULT_AMOUNT,
        scale: object = None,
        **options: Any,
    ) -> "Request":
        """The arguments are those of `vary`."""
        names = [name for name in (keep, change, concept) if name is not None]
        if len(names) > 1:
            raise RequestError("give only one of keep, change and concept")
        named, scales = names[0] if names else "rhythm", scale is not None
        first, second = _amounts(amount, scale, takes_pair=concept is not None)
        if named == PITCHES:
            if keep is None:
                raise RequestError("the pitches can only be kept: to change them, keep the rhythm")
            return cls("rhythm", first, None, scales, keeps_pitches=True, **options)
        if change is not None:
            return cls(named, first, None, scales, **options)
        if concept is None or not first:
            return cls(named, None, second, scales, **options)
        return cls(named, first, second or None, scales, **options)

    @property
    def changes_concept(self) -> bool:
        return self.concept_amount is not None

    @property
    def amount(self) -> float:
        """The larger of the two."""
        return max(self.concept_amount or 0, self.residual_amount or 0)

    def keeps_rests(self, concept: Concept) -> bool:
        """Whether notes may split and merge, while every rest stays as it is."""
        if self.changes_concept:
            return concept is CONCEPTS["skeleton"] and not self.scales_covariance
        return not concept.known.has_rhythm

    @property
    def has_range(self) -> bool:
        """Whether the user gave a range, which then holds exactly."""
        return self.pitch_range not in (None, FREE)

    def relaxations(self, concept: Concept) -> Iterator[tuple[str, "Request"]]:
        """This request, and then ever looser ones, each with the defaults that it gave up.

        A concept such as the intervals leaves only transpositions, which the defaults rule out.
        """
        yield "", self
        if self.changes_concept or self.scales_covariance:
            return
        if concept.name in CONCEPTS:
            if self.end is None:  # as in a motif that repeats two notes, which fixes them both
                yield "last pitch", replace(self, end=FREE)
            return
        looser = replace(
            self,
            pitch_range=self.pitch_range or FREE,
            end=FREE if self.end is None else self.end,
            allows_transposition=True,
        )
        yield "last pitch and range", looser
        if self.key is None:
            yield "last pitch, range and key", replace(looser, key=FREE)

    def fallbacks(
        self, concept: Concept, *, has_words: bool
    ) -> Iterator[tuple["Request", int | None]]:
        """What is drawn in turn while there are too few variations, and for how many rounds."""
        request = self
        if has_words and concept is CONCEPTS["skeleton"] and not self.changes_concept:
            yield request, 1  # First the syllables move among the repeated notes.
            request = replace(request, adds_melismas=True)
        if self.ties_motifs and not (self.scales_covariance or self.allows_transposition):
            if self.changes_concept or not concept.known.has_rhythm:
                yield request, 2
                request = replace(request, allows_sixteenths=True)
            yield request, 6
        yield replace(request, ties_motifs=False), None

    def why_few(self, concept: Concept, *, has_words: bool) -> str:
        """Why there may be fewer variations than were asked for."""
        if self.scales_covariance:
            return "a larger scale gives more"
        held = "the " if self.changes_concept else f"the {concept.name}, "
        held = "the pitches, " if self.keeps_pitches else held
        held += "words with their stress, " * (has_words and self.changes_concept)
        held += "locks, " * (self.lock_bars is not None or self.lock_notes is not None)
        return f"the tune leaves little room once {held}key, range and last pitch are held"


def _amounts(amount: object, scale: object, *, takes_pair: bool) -> tuple[float, float]:
    """The amount or scale for the concept, and that for the residual."""
    word, value, most = "amount", amount, 1
    if scale is not None:
        if amount != DEFAULT_AMOUNT:
            raise RequestError("give only one of amount and scale")
        word, value, most = "scale", scale, arguments.MOST_SCALE
    if not isinstance(value, tuple | list):
        both = arguments.share(word, value, most)
        return both, both
    if not takes_pair:
        raise RequestError(f"a pair of {word}s, (concept, rest), goes with concept")
    return arguments.pair(word, value, most)
