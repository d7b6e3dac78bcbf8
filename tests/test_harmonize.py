import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

import motivic
from motivic import Chord, Note, chords
from motivic.errors import MotivicWarning, RequestError
from motivic.evaluation.chords.harmony import Hmm, agreement, chord_tone_share
from motivic.music import Track

EXAMPLES = Path(__file__).parent.parent / "examples"
LANTERNS, HARBOUR = (motivic.read(EXAMPLES / f"{name}.abc") for name in ("lanterns", "harbour"))


def abc(music, header="M:4/4\nL:1/4\nK:C"):
    return motivic.formats.parse(f"X:1\n{header}\n{music}".encode())


def names(tune):
    return " ".join(map(str, tune.chords))


@pytest.mark.parametrize("tune", [LANTERNS, HARBOUR], ids=["lanterns", "harbour"])
def test_progressions_differ_suit_the_melody_and_end_at_home(tune):
    found = motivic.harmonize(replace(tune, chords=()), seed=1)
    assert found == motivic.harmonize(tune, seed=1)
    assert len({*map(names, found)}) == 4
    assert all(each.notes == tune.notes and each.chords[0].start == 4 for each in found)
    assert str(found[0].chords[-1]) == str(tune.chords[-1])
    assert agreement(found[:1], [tune]) > 0.5
    assert chord_tone_share(found) > 0.7


@pytest.mark.parametrize("step", range(1, 12))
def test_the_chords_move_with_the_melody(step):
    (moved,), (own,) = (motivic.harmonize(t, n=1) for t in (LANTERNS.transposed(step), LANTERNS))
    assert names(moved) == names(own.transposed(step))


def test_a_change_of_key_and_other_meters_are_followed():
    tune = abc("C E G|F A c|G B d|c3|[K:E]E G B|A c e|B d f|e3|", "M:3/4\nL:1/4\nK:C")
    (found,) = motivic.harmonize(tune, n=1)
    assert [str(chord.root) for chord in found.chords if chord.start in (0, 9, 12, 21)] == [*"CCEE"]
    assert motivic.harmonize(abc("CDE G2|A2 GED|C5|", "M:5/8\nL:1/8\nK:C"), n=2)[1].chords


@pytest.mark.parametrize(
    ("key", "music", "tonic"),
    [
        ("Edor", "E2 B E|B A G F|D2 A D|F E E2|", "Em"),
        ("Ddor", "D F A B|c G E C|D F B A|E C D2|", "Dm"),
        ("Gmix", "G B d B|F A c A|G B d e|f A G2|", "G"),
    ],
)
def test_a_modal_tune_opens_and_closes_on_its_own_tonic(key, music, tonic):
    tune = abc(music, f"M:4/4\nL:1/4\nK:{key}")
    (found,) = motivic.harmonize(tune, n=1)
    assert str(found.chords[0]) == str(found.chords[-1]) == tonic
    assert {note for chord in found.chords for note in chord.pitch_classes} <= tune.key.scale


def test_an_amount_replaces_about_that_share_and_keeps_the_rest_as_written():
    tune = replace(HARBOUR, chords=(Chord.parse("Em9/G", 4), *HARBOUR.chords[1:]))
    shares = []
    for amount in (0, 0.3, 0.6, 1):
        found = motivic.harmonize(tune, amount=amount, n=6, seed=0)
        assert len(found) == 6
        assert all(each.chords != tune.chords for each in found)
        assert all(each.chords[-1] == tune.chords[-1] for each in found)
        shares.append(1 - agreement(found, [tune] * 6))
        assert any(each.chords[0] == tune.chords[0] for each in found) == (amount < 1)
    assert shares == sorted(shares)
    assert shares == pytest.approx([0.1, 0.3, 0.55, 0.87], abs=0.12)


def test_the_accompaniment_sounds_the_chords_under_the_melody():
    (found,) = motivic.harmonize(LANTERNS, n=1)
    hand, bass = found.accompaniment
    for chord in found.chords:
        struck = {n.pitch % 12 for n in (*hand.notes, *bass.notes) if n.start == chord.start}
        assert struck == set(chord.pitch_classes)
    assert max(note.pitch for note in hand.notes) < 72
    assert bass.notes[-1].end == found.bars[-1].end


def pad(symbols):
    """A track that holds a chord in each bar."""
    bars = enumerate(map(Chord.parse, symbols.split()))
    notes = [(48 + each, 4 * bar) for bar, chord in bars for each in chord.pitch_classes]
    return Track(tuple(Note(p, Fraction(start), Fraction(4)) for p, start in notes), "Bass")


def test_the_users_tracks_stay_and_the_chords_fit_them():
    tune = abc("e2 c2|A2 c2|c2 e2|B2 G2|")
    drums = Track((Note(42, Fraction(0), Fraction(16)),), "Drums", is_drum=True)
    for symbols in ("Am F C G", "C Am Am Em"):
        band = replace(tune, accompaniment=(pad(symbols), drums))
        first, *others = motivic.harmonize(band, seed=1)
        assert agreement([first], [replace(tune, chords=chords.sample(symbols, 1).chords)]) == 1
        assert all(each.accompaniment[:2] == band.accompaniment for each in (first, *others))
        assert [track.name for track in first.accompaniment[2:]] == ["Chords", "Bass"]
        assert first.source is tune.source is not None


def test_a_users_track_that_looks_like_an_added_one_stays():
    bass = Track((Note(36, Fraction(0), Fraction(8), 56),), "Bass")
    (found,) = motivic.harmonize(replace(abc("e2 c2|G2 c2|"), accompaniment=(bass,)), n=1)
    assert (found.accompaniment[0], len(found.accompaniment)) == (bass, 3)


def test_drums_and_a_doubled_melody_do_not_change_the_chords():
    doubled = Track(HARBOUR.transposed(-12).notes)
    band = replace(HARBOUR, accompaniment=(doubled, replace(pad("F# F#"), is_drum=True)))
    assert names(motivic.harmonize(band, n=1)[0]) == names(motivic.harmonize(HARBOUR, n=1)[0])


@pytest.mark.parametrize("saved", [False, True])
def test_harmonizing_twice_replaces_the_earlier_chord_tracks(saved, tmp_path):
    drums = Track((Note(42, Fraction(4), Fraction(1)),), "Drums", is_drum=True)
    tune = replace(HARBOUR, accompaniment=(drums,))
    once = motivic.harmonize(tune, seed=1)[-1]
    if saved:
        once.write(tmp_path / "once.mid")
        once = motivic.read(tmp_path / "once.mid")
    (twice,), (direct,) = motivic.harmonize(once, n=1), motivic.harmonize(tune, n=1)
    assert names(twice) == names(direct) != names(once)
    twice.write(tmp_path / "twice.mid")
    tracks = motivic.read(tmp_path / "twice.mid").accompaniment
    assert [sorted(t.notes) for t in tracks] == [sorted(t.notes) for t in direct.accompaniment]


@pytest.mark.parametrize("amount", [None, 0.5])
@pytest.mark.parametrize(
    "music",
    [
        '|:"C"c4|"G"d2 G2|1"Am"e4|"F"A2 "G"B2:|2"E7"^G4|"Am"A4|',
        'G|"C"c2 e2|"F"f4|"G"d3:|B|"Em"e4|g4|"G"d3:|',
        '"F"A2 c2|:c4|"G"B2 d2|"E7"^G2 e2:|"Am"A4|',
    ],
)
def test_a_written_bar_has_the_same_chords_on_each_pass(music, amount):
    tune = abc(music)
    assert len({measure.written for measure in tune.measures}) < len(tune.measures)
    results = motivic.harmonize(tune, n=8 if amount is None else 3, amount=amount, seed=3)
    assert len(results) >= 3
    for found in results:
        passes = {}
        for start, end, written, _ in tune.measures:
            own = [(c.start - start, str(c)) for c in found.chords if start <= c.start < end]
            assert passes.setdefault(written, own) == own
        assert sum(map(bool, passes.values())) >= 3


def test_the_command_writes_a_lead_sheet_and_midi(run):
    replace(HARBOUR, chords=()).write("bare.mid")
    first, second = json.loads(run("harmonize", "bare.mid", "-n", 2, "--json"))["progressions"]
    sheet, midi = map(motivic.read, first["files"])
    assert first["files"][0].endswith("bare-1.musicxml")
    assert names(sheet) == names(midi) == " ".join(first["chords"]) != " ".join(second["chords"])
    assert (midi.notes, len(midi.accompaniment)) == (HARBOUR.notes, 2)
    assert "has none" in run("harmonize", "bare.mid", "--amount", 0.5, status=1)


def test_bad_or_hopeless_requests():
    with pytest.raises(RequestError, match="pop or standards"):
        motivic.harmonize(HARBOUR, style="polka")
    late = replace(HARBOUR.chords[0], start=HARBOUR.notes[-1].end + 8)
    with pytest.raises(RequestError, match="under the melody"):
        motivic.harmonize(replace(HARBOUR, chords=(late,)), amount=0.5)
    with pytest.warns(MotivicWarning, match="found only"):
        assert motivic.harmonize(abc("C|", "M:1/4\nL:1/4\nK:C"), n=100, seed=0)


def test_the_measures_and_the_hmm_on_a_plain_case():
    tune = abc('"C"C E G E|"F"F A c A|"G7"G B d ^c|"Am"A2 c e|')
    assert chord_tone_share([tune]) == 14 / 15
    other = replace(tune, chords=(Chord.parse("C6"), Chord.parse("Fm", 4), Chord.parse("G", 10)))
    assert agreement([other], [tune]) == 3 / 8
    assert agreement([Hmm([tune] * 9).harmonize(tune.transposed(3))], [tune.transposed(3)]) == 1
