"""The shipped chord model gives textbook answers, well spelled, in every key."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motivic
from motivic import Chord, Key, chords
from motivic.errors import RequestError

TYPED = ["Bb7", "B♭Δ7", "F#m7b5", "F#ø", "C-7", "C6/9", "G7alt", "Dsus", "C/E", "A:min7", "Cdim7"]
every_key = pytest.mark.parametrize("step", range(12))


def moved(text, step):
    key = Key().transposed(step)
    return [str(Chord.parse(symbol).transposed(step).in_key(key)) for symbol in text.split()]


def in_c(answers, step):
    """The answers as they would be in C, each as its root and its notes."""
    back = [chord.transposed(-step).pitch_classes for chord, _ in answers]
    return [(notes[0], set(notes)) for notes in back]


def names(answers):
    return [str(chord) for chord, _ in answers]


@every_key
@pytest.mark.parametrize(
    "text", ["C Am Dm G", "C Am Dm G7", "Cmaj7 Am7 Dm7 G7", "C Am7 Dm7 G7", "Dm7 G7"]
)
def test_the_tonic_comes_first_after_two_five(text, step):
    root, notes = in_c(chords.next(moved(text, step)), step)[0]
    assert root == 0
    assert {0, 4, 7} <= notes


@every_key
@pytest.mark.parametrize("lead", ["C", "C F C", "C G7 C"])
@pytest.mark.parametrize(
    ("dominant", "goal"), [("A7", "Dm"), ("B7", "Em"), ("C7", "F"), ("D7", "G"), ("E7", "Am")]
)
def test_a_secondary_dominant_resolves_in_the_top_two(lead, dominant, goal, step):
    wanted = Chord.parse(goal).pitch_classes
    answers = in_c(chords.next(moved(f"{lead} {dominant}", step), 2), step)
    assert any(root == wanted[0] and set(wanted) <= notes for root, notes in answers)


@every_key
@pytest.mark.parametrize("text", ["C F G7 C", "C F G C", "Am F G C"])
def test_two_stands_in_for_four(text, step):
    assert (2, {2, 5, 9}) in in_c(chords.substitute(moved(text, step), 1, n=8), step)


@every_key
@pytest.mark.parametrize("text", ["Dm7 G7 Cmaj7", "C G7 C", "Dm7b5 G7b9 Cm", "Am7 G9 C6"])
def test_a_dominant_has_its_tritone_substitute_in_standards(text, step):
    answers = in_c(chords.substitute(moved(text, step), 1, n=8, style="standards"), step)
    assert any(root == 1 and {5, 11} <= notes for root, notes in answers)


@pytest.mark.parametrize("style", [None, "pop", "standards", "classical"])
@pytest.mark.parametrize(
    "text", ["Dm7 G7 Cmaj7", "C F G7 C", "G7", "Am N.C. E7", "C G C G C G C G"]
)
def test_five_substitutes_have_three_roots(text, style):
    for index in range(len(text.split())):
        answers = chords.substitute(text, index, style=style)
        assert len({chord.pitch_classes[0] for chord, _ in answers}) >= 3


@every_key
def test_chords_like_a_dominant_seventh_are_dominants(step):
    answers = in_c(chords.similar(*moved("G7", step), n=3), step)
    assert sum({11, 5} <= notes for _, notes in answers) >= 2


def test_a_substitute_depends_on_each_side():
    def best(text):
        return names(chords.substitute(text, 1, n=3))

    def share(text):
        return {str(c): share for c, share in chords.substitute(text, 1, n=200)}["E7"]

    assert share("C G Am") > 3 * share("C G D")
    assert len({(*best(text),) for text in ("C F G7", "C F Bb", "Eb F G7")}) == 3


@every_key
@pytest.mark.parametrize("symbol", ["G7", "F#m7b5", "C/E", "Caug", "G7alt"])
def test_transposing_a_question_transposes_the_answer(symbol, step):
    def ask(step):
        chord, progression = moved(symbol, step)[0], moved(f"Am {symbol} C", step)
        return chords.similar(chord), chords.next(progression), chords.substitute(progression, 1)

    for here, there in zip(ask(0), ask(step), strict=True):
        assert in_c(there, step) == in_c(here, 0) != []
        assert [score for _, score in there] == [score for _, score in here]


@pytest.mark.parametrize("symbol", TYPED)
def test_answers_are_distinct_sorted_and_never_the_question(symbol):
    asked = frozenset(Chord.parse(symbol).pitch_classes)
    for answers in (
        chords.similar(symbol, n=60),
        chords.next(["Am", symbol, "N.C."], n=60),
        chords.substitute(["Am", symbol, "C"], 1, n=60),
    ):
        notes = [frozenset(Chord.parse(name).pitch_classes) for name in names(answers)]
        assert len(set(notes) - {asked, frozenset()}) == 60
        scores = [score for _, score in answers]
        assert scores == sorted(scores, reverse=True)


def test_a_shorter_list_is_the_start_of_a_longer_one():
    assert chords.similar("Am", n=30)[:4] == chords.similar("Am", n=4)
    assert sum(chance for _, chance in chords.next("C F", n=1000)) == pytest.approx(1, abs=1e-4)


def test_inversions_are_listed_apart_if_wanted():
    answers = names(chords.next("C", n=40, inversions=True))
    assert {"G", "G/B", "C/E"} <= set(answers)
    assert "C" not in answers
    diminished = [c for c, _ in chords.similar("Bdim", 300, inversions=True) if c.quality == "dim7"]
    assert len(diminished) == 3


@pytest.mark.parametrize(
    ("text", "key", "wanted"),
    [
        ("Gb Ebm Abm Db7", None, "Gb"),
        ("F# D#m G#m C#7", None, "F#"),
        ("F# D#m G#m C#7", "Gb", "Gb"),
        ("E G#7", None, "C#m"),
        ("Db F7", None, "Bbm"),
        ("F F7", None, "Bb"),
        ("B D#7", None, "G#m"),
    ],
)
def test_answers_are_spelled_for_the_key(text, key, wanted):
    assert names(chords.next(text, key=key))[0] == wanted


@every_key
def test_no_answer_has_a_double_sharp_or_flat(step):
    found = names(chords.next(moved("C Am F G7", step), n=400, inversions=True))
    assert len(found) == 400
    for name in found:
        assert "##" not in name
        assert "bb" not in name.replace("Bb", "B-").replace("b9", "").replace("b5", "")


def test_a_song_that_repeats_is_expected_to_repeat_again():
    loop = ["C", "Eb", "F#m", "A7"]
    assert names(chords.next(loop * 3 + loop[:2]))[0] == "F#m"
    assert "F#m" not in names(chords.next(loop[:2]))


def test_styles_differ():
    def sevenths(style):
        return sum(p for c, p in chords.next("C Am", 20, style=style) if len(c.pitch_classes) > 3)

    assert sevenths("standards") > 1.5 * sevenths("pop")


def test_every_way_to_give_chords_is_the_same(tmp_path):
    (tmp_path / "song.txt").write_text("| Dm7 | G7 |")
    expected = chords.next(["Dm7", "G7"])
    for same in (
        "Dm7 G7",
        "Dm7, G7",
        "D-7 - G7",
        "Dm7-G7",
        "Dm7\u200b G7",
        "Dm7 55,59,62,65",
        "50,60,65 [43, 53, 59]",
        "| Dm7 | % | G7 . |",
        ("D:min7", "N.C.", "G:7", "G7"),
        [[50, 65, 69, 72], np.array([43, 59, 62, 65])],
        [Chord.parse("Dm7"), Chord.parse("G7")],
        iter(["Dm7", "G7"]),
        tmp_path / "song.txt",
        str(tmp_path / "song.txt"),
    ):
        assert chords.next(same) == expected


def test_an_embedding_is_the_same_for_a_symbol_and_its_pitches():
    assert (chords.embed("Cmaj7") == chords.embed([60, 64, 67, 71])).all()
    assert (chords.embed("F#ø") == chords.embed("Gbm7b5")).all()
    assert (chords.embed("C/E") != chords.embed("C")).any()
    several = chords.embed([*TYPED, "N.C."])
    np.testing.assert_allclose(several[:-1], [*map(chords.embed, TYPED)], atol=1e-6)
    assert not several[-1].any()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 115), min_size=1, max_size=12), st.integers(1, 11))
def test_any_pitches_embed_and_transposing_them_turns_the_vector(pitches, step):
    vector, raised = chords.embed(pitches), chords.embed([pitch + step for pitch in pitches])
    assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-5)
    assert (np.roll(vector.reshape(12, -1), step, 0).ravel() == raised).all()
    assert len(chords.similar(pitches, 3)) == len(chords.next([pitches], 3)) == 3


def test_an_unseen_chord_embeds_near_its_kin():
    unseen = chords.embed("G13b9#11")
    assert unseen @ chords.embed("G7") > max(unseen @ chords.embed(c) for c in ("C", "Gm", "A7"))
    assert chords.next(["Dm7", "G7alt"])[0].chord.pitch_classes[0] == 0


def test_a_wrong_chord_is_the_most_surprising():
    surprises = chords.score("C Am Am N.C. F G7 C F#m C")
    assert surprises[0] == surprises[2] == surprises[3] == 0
    assert np.argmax(surprises) == 7
    chances = {str(chord): p for chord, p in chords.next("C", 50, inversions=True)}
    assert surprises[1] == pytest.approx(-np.log(chances["Am"]), abs=1e-3)


def test_a_sample_is_seeded_and_goes_on_from_its_start():
    made = chords.sample("Am F", 30, seed=1)
    assert made == chords.sample("Am F", 30, seed=1) != chords.sample("Am F", 30, seed=2)
    assert (len(made), str(made[1]), made.end) == (32, "F", 128)
    assert all(chords.score(made)[1:])
    assert str(chords.sample(key="F#m", length=4)[0]) == "F#m"
    assert len(chords.sample(length=1)) == 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: chords.embed("J7"), "'J7' is not a chord"),
        (lambda: chords.next(["C", "Fmaj8x"]), "'Fmaj8x' is not a chord"),
        (lambda: chords.next("C Xm F"), "'Xm' is not a chord"),
        (lambda: chords.next("1 4 5"), "'1 4 5' is not a chord"),
        (lambda: chords.next("C 4 G"), "'4' is not a chord"),
        (lambda: chords.next([]), "at least one chord"),
        (lambda: chords.next(""), "at least one chord"),
        (lambda: chords.next(["N.C."]), "not N.C."),
        (lambda: chords.next(None), "None is not a list"),
        (lambda: chords.next("C", n=0), "n must be"),
        (lambda: chords.next("C", style="polka"), "pop, standards, classical"),
        (lambda: chords.next("C", key="H"), "not a key"),
        (lambda: chords.similar("N.C."), "no notes"),
        (lambda: chords.next(chords.sample(length=1).with_chord(0, Chord.parse("N"))), "not N.C."),
        (lambda: chords.embed([60, 128]), "128 is not a MIDI pitch"),
        (lambda: chords.embed([60.5]), "60.5 is not a MIDI pitch"),
        (lambda: chords.substitute(["C", "F"], 2), "index must be"),
    ],
)
def test_a_bad_question_gets_its_cause(call, cause):
    with pytest.raises(RequestError, match=cause):
        call()


def test_a_melody_model_is_no_chord_model():
    from motivic.melody.vae.model import Model

    with pytest.raises(motivic.MotivicError, match="not a chord model"):
        chords.next("C", model=Model.shipped)
