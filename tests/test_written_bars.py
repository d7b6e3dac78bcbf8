"""Bar numbers are the score's, and a written bar varies alike on each pass."""

from collections import defaultdict

import pytest
from melodies import CONCEPTS, abc, between

import motivic
from motivic.errors import RequestError

REPEATED = abc("|:C2D2 E2F2|G2A2 B2c2:|c2B2 A2G2|F2E2 D2C2|")
REEL = abc("|:G|c2ec d2fd|egec dBGB|cdef gece|dBGB c3:||:d|e2ge f2af|egec dBGB|c2ec dBGB|c4 c3:|")
ENDINGS = abc("|:E2G2 c2BA|G3F E2D2-|1D2EF G2z2:|2D2B,2 C4|]")
WAYS = [{way: concept} for way in ("keep", "change") for concept in CONCEPTS]


def test_bars_after_a_repeat_have_the_scores_numbers():
    for variation in motivic.vary(REPEATED, bars="3-4", seed=1):
        assert between(variation, 0, 16) == between(REPEATED, 0, 16)
        assert between(variation, 16, 24) != between(REPEATED, 16, 24)
    with pytest.raises(RequestError, match="has bars 1 to 4, so not 5"):
        motivic.vary(REPEATED, bars=5)


def test_a_lock_holds_on_every_pass():
    for variation in motivic.vary(REPEATED, lock_bars=1, lock_notes="2:3", amount=1, seed=1):
        assert (
            variation.notes[:4] + variation.notes[8:12] == REPEATED.notes[:4] + REPEATED.notes[8:12]
        )
        assert variation.notes[6].pitch == variation.notes[14].pitch == 71


@pytest.mark.parametrize("way", [*WAYS, {"keep": "pitches"}], ids=str)
@pytest.mark.parametrize(("tune", "bars"), [(REEL, None), (REEL, "4-5"), (ENDINGS, None)])
def test_a_written_bar_is_alike_on_each_pass(tune, bars, way):
    variations = motivic.vary(tune, **way, bars=bars, n=4, amount=0.8, seed=1)
    assert len(variations) == 4
    for variation in variations:
        passes = defaultdict(set)
        for start, end, written, _ in tune.measures:
            sounding = (n for n in variation.notes if n.start < end and n.end > start)
            cut = (
                (n.pitch, max(n.start, start) - start, min(n.end, end) - start) for n in sounding
            )
            passes[written].add(tuple(cut))
        assert {len(forms) for forms in passes.values()} == {1}


def test_a_pickup_varies_without_the_closing_bar_that_shares_its_beat():
    for variation in motivic.vary(REEL, bars=0, n=2, amount=1, seed=1):
        changed = [
            new.start for new, old in zip(variation.notes, REEL.notes, strict=True) if new != old
        ]
        assert changed == [3.5, 19.5]
