"""`extend`, `fill` and `topline`."""

from dataclasses import replace
from statistics import fmean

import pytest
from melodies import HARBOUR, LANTERNS, abc, is_melody, pitches

import motivic
from motivic import formats, remarks
from motivic.errors import RequestError
from motivic.melody.language import model as language
from motivic.melody.language.copies import CopyFilter, hashes_of

OPENING = abc('"C"z G GA c2 AG|"Am"E3 D- D C3|')
PERIOD = abc("C2 E2 G2 E2|F2 A2 G4|E2 G2 c2 G2|F2 E2 D4|z8|z8|F2 D2 B,2 D2|C8|")


def new_notes(result, given):
    return [note for note in result.notes if note not in given.notes]


@pytest.mark.parametrize(
    "tune",
    [
        OPENING,
        LANTERNS,
        HARBOUR,
        abc("E|A2B c2A|B2^G E2|", "6/8", "Am"),
        abc("A2 Bc de f|e2 dc B3|", "7/8", "D"),
        abc("(3CDE F/4G/4A/4B/4c G4|[M:3/4]E2 D2 C2|"),
        abc("C,,8|"),
    ],
)
def test_extend_adds_its_bars_to_the_whole_tune(tune):
    results = motivic.extend(tune, bars=3, n=4, seed=1)
    assert len({result.notes for result in results}) == 4
    for result in results:
        assert is_melody(result)
        assert result.notes[: len(tune.notes)] == tune.notes
        assert len(result.bars) == len(tune.bars) + 3
        assert replace(result, notes=tune.notes) == tune
        assert result.source is tune.source


def test_a_seed_repeats_its_results():
    first, again, other = (motivic.extend(OPENING, n=2, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_some_continuations_answer_the_phrase_and_none_only_repeats_it():
    call = PERIOD.excerpt(0, 4)
    answers = [result.excerpt(4, 8).notes for result in motivic.extend(call, n=12, seed=1)]
    assert 2 <= sum(answer[:4] == call.notes[:4] for answer in answers) < 12
    assert call.notes not in answers


def test_new_bars_take_up_the_tunes_pickup():
    tune = abc("G2|c2 c2 e2|d4 B2|c2 d2 e2|d4|", "3/4")
    results = motivic.extend(tune, seed=1)
    assert all(result.notes[len(tune.notes)].start >= 14 for result in results)
    assert sum(result.notes[len(tune.notes)].start < 15 for result in results) >= 4
    assert all(result.notes[-1].end <= 26 for result in results)


@pytest.mark.parametrize("ending", ["open", "closed"])
def test_every_verb_ends_as_asked(ending):
    options = {"ending": ending, "n": 4, "seed": 1}
    results = motivic.extend(OPENING, **options) + motivic.fill(PERIOD, bars="7-8", **options)
    for result in results + motivic.topline("C | F | G | C", **options):
        assert (result.notes[-1].pitch % 12 == 0) == (ending == "closed")
        assert result.notes[-1].duration >= 1


def comes_to_rest(tune):
    return tune.notes[-1].start <= tune.bars[-1].start + 2


def test_continuations_end_as_the_tune_does():
    running = abc("z2 E2 G2 c2|B6 A2|G3 F E2 G2|A6 Bc|")
    resting, ran_on = (
        fmean(map(comes_to_rest, motivic.extend(tune, n=24, seed=1)))
        for tune in (PERIOD.excerpt(0, 4), running)
    )
    assert resting > 0.9
    assert 0 < ran_on < 0.7
    assert all(map(comes_to_rest, motivic.extend(running, ending="open", seed=1)))


def test_new_words_and_a_new_topline_come_to_rest_where_the_old_notes_ran_on():
    running = abc('"C"z2 E2 G2 c2|"G"B6 A2|"F"G3 F E2 G2|"C"A2 G2 E2 Bc|')
    sung = motivic.fill(running, bars="3-4", lyrics="and we go home", n=4, seed=1)
    for result in sung + motivic.topline(running, n=4, seed=1):
        assert comes_to_rest(result)
        assert result.notes[-1].pitch % 12 == 0


def test_a_short_motif_is_heard_again():
    def rhythms(tune):
        return [tuple(n.start for n in tune.excerpt(bar, bar + 1).notes) for bar in range(8)]

    results = [*map(rhythms, motivic.extend(OPENING, bars=6, n=12, seed=1))]
    assert sum(bars[0] in bars[2:] for bars in results) >= 6


def test_most_new_melodies_close_by_step_and_in_minor_never_from_the_flat_seventh():
    approaches = [
        next(n.pitch for n in tune.notes[::-1] if n.pitch != tune.notes[-1].pitch) % 12
        for tune in motivic.sample(key="Am", n=24, seed=1)
    ]
    assert sum(each in (8, 11) for each in approaches) > 12
    assert 7 not in approaches


def test_key_and_range_bind_the_new_notes():
    for result in motivic.extend(OPENING, key="Eb", pitch_range="Bb4-G5", seed=1):
        new = new_notes(result, OPENING)
        assert all(70 <= n.pitch <= 79 and n.pitch % 12 in motivic.Key(-3).scale for n in new)
        assert [(start, str(key)) for start, key in result.keys] == [
            (0, "C major"),
            (8, "Eb major"),
        ]


def test_density_and_register_each_move_their_own_measure():
    def measures(**controls):
        made = [new_notes(t, OPENING) for t in motivic.extend(OPENING, n=16, seed=1, **controls)]
        return fmean(map(len, made)), fmean(note.pitch for notes in made for note in notes)

    sparse, busy = measures(density=-1, register=0), measures(density=1, register=0)
    low, high = measures(density=0, register=-1), measures(density=0, register=1)
    assert busy[0] > 2 * sparse[0]
    assert high[1] > low[1] + 6
    assert abs(busy[1] - sparse[1]) < 2
    assert 0.75 < high[0] / low[0] < 1.33


def test_a_style_shows_in_the_rhythm():
    def off_beats(style):
        results = motivic.topline("C | G | Am | F", style=style, seed=1)
        return fmean(note.start % 1 > 0 for result in results for note in result.notes)

    assert off_beats("pop") > off_beats("hymn") + 0.25


def test_extend_follows_chords_that_run_past_the_melody():
    tune = abc('"C"E2 G2 c2 G2|"G"D2 G2 B2 G2|"Ab"z8|"Db"z8|')
    on_beats = [
        note.pitch % 12 in tune.chords[int(note.start // 4)].pitch_classes
        for result in motivic.extend(tune, bars=2, seed=1)
        for note in new_notes(result, tune)
        if note.start % 2 == 0
    ]
    assert fmean(on_beats) > 0.6


def test_a_continuation_longer_than_the_context_does_not_loop():
    (result,) = motivic.extend(abc("CDEF GABc|dcBA GFED|"), bars=100, n=1, density=0, seed=1)
    bars = [tuple(pitches(result.excerpt(index, index + 1))) for index in range(102)]
    assert len(result.notes) > 640
    assert len(result.bars) == 102
    assert all(len({*bars[first : first + 12]}) > 3 for first in range(90))


def test_no_result_shares_a_passage_with_a_training_tune(monkeypatch):
    options = {"bars": 8, "n": 4, "density": 0.5, "seed": 1}
    known = motivic.extend(OPENING, **options)
    copies = CopyFilter.of(tune.transposed(3).notes for tune in known)
    monkeypatch.setattr(language.load(), "copies", copies)
    assert all(copies.holds(hashes_of(tune.notes)).all() for tune in known)
    for result in motivic.extend(OPENING, **options):
        assert not copies.holds(hashes_of(result.notes)).any()
    assert motivic.extend(known[0], n=1, seed=1)  # A passage that was given may stay.


def test_fill_writes_empty_bars_and_leads_into_the_next():
    results = motivic.fill(PERIOD, bars="5-6", seed=1)
    assert len({result.notes for result in results}) == 8
    for result in results:
        new = new_notes(result, PERIOD)
        assert is_melody(result)
        assert {*PERIOD.notes} < {*result.notes}
        assert 16 <= new[0].start < new[-1].end <= 24
    assert fmean(abs(new_notes(result, PERIOD)[-1].pitch - 65) for result in results) < 4


def test_fill_keeps_locks_and_notes_that_are_tied_over():
    tune = abc("C2 E2 G4-|G2 A2 F2 D2|E2 F2 G2 A2|G2 F2 E2 D2-|D4 C4|")
    staying = {*tune.notes[:3], tune.notes[4], *tune.notes[6:10], *tune.notes[-2:]}
    for result in motivic.fill(tune, bars="2-4", lock_bars=3, lock_notes="2:2", seed=1):
        assert is_melody(result)
        assert staying <= {*result.notes} != {*tune.notes}


def test_fill_reaches_empty_bars_after_the_last_note():
    tune = abc("C2 E2 G2 E2|F2 A2 G4|z8|z8|")
    assert {len(result.bars) for result in motivic.fill(tune, bars="3-4", n=2, seed=1)} == {4}


@pytest.mark.parametrize("bars", ["2", "3-4"])
def test_a_repeated_bar_is_filled_alike_on_each_pass(bars):
    tune = abc("|:C2 E2 G2 E2|F2 A2 G4|E2 D2 E2 D2|C8:|")
    for result in motivic.fill(tune, bars=bars, n=4, seed=1):
        assert result.excerpt(0, 4).notes == result.excerpt(4, 8).notes
        assert result.notes != tune.notes
        assert result.notes[-1].pitch % 12 == 0


@pytest.mark.parametrize("chords", ["Am | Dm | E7 | Am", ["Am", "Dm", [52, 56, 59, 62], "Am"]])
def test_a_topline_keeps_its_chords_and_takes_their_leading_note(chords):
    results = motivic.topline(chords, n=12, seed=1)
    for result in results:
        assert [str(chord) for chord in result.chords] == ["Am", "Dm", "E7", "Am"]
        assert (len(result.bars), result.first_bar, result.notes[-1].pitch % 12) == (4, 1, 9)
    over_the_dominant = {n.pitch % 12 for t in results for n in t.notes if 8 <= n.start < 12}
    assert 8 in over_the_dominant
    assert 7 not in over_the_dominant


def test_a_topline_repeats_its_chords_in_another_meter():
    (result,) = motivic.topline("C G | F", meter="3/4", bars=3, n=1, seed=1)
    found = [(chord.start, str(chord)) for chord in result.chords]
    assert found == [(0, "C"), (2, "G"), (3, "F"), (6, "C"), (8, "G")]
    assert (len(result.bars), str(result.meter)) == (3, "3/4")


def test_a_topline_of_a_lead_sheet_replaces_its_melody(tmp_path):
    OPENING.write(path := tmp_path / "sheet.abc")
    (result,) = motivic.topline(path, lock_bars=1, n=1, seed=1)
    assert result.notes[:6] == OPENING.notes[:6]
    assert result.notes != OPENING.notes
    assert formats.parse(formats.render(result, "abc")).notes == result.notes


def test_limits_that_leave_few_melodies_get_a_remark():
    with remarks.collect() as said:
        results = motivic.extend(abc("C3|", "3/8"), bars=1, n=20, pitch_range="C4-C4", seed=1)
    assert len(results) == 20
    assert "results differ" in said[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: motivic.extend(OPENING, bars=0), "bars must be"),
        (lambda: motivic.extend(OPENING, density=2), "density must be a number from -1 to 1"),
        (lambda: motivic.extend(OPENING, register=float("nan")), "register must be"),
        (lambda: motivic.extend(OPENING, style="polka"), "style must be pop, jazz"),
        (lambda: motivic.extend(OPENING, ending="closed", pitch_range="D4-G4"), "the tonic"),
        (lambda: motivic.extend(OPENING, pitch_range="C#4-C#4"), "no note of the key"),
        (lambda: motivic.extend(OPENING, bars=10_000, n=1000), "1,000,000"),
        (lambda: motivic.fill(PERIOD, bars="8-9"), "has bars 1 to 8"),
        (lambda: motivic.fill(PERIOD, bars=2, lock_bars=2), "locked"),
        (lambda: motivic.fill(abc("C8-|C8-|C8|"), bars=2), "no room"),
        (lambda: motivic.topline("C | G", lock_bars=1), "locks need a tune"),
    ],
)
def test_a_request_that_cannot_be_met_names_the_cause(call, message):
    with pytest.raises(RequestError, match=message):
        call()
