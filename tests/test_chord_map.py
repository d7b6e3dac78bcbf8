from xml.etree import ElementTree

import numpy as np
import pytest

from motivic import MotivicError, chords
from motivic.chords.embeddings import structure


def test_the_major_chords_lie_on_the_circle_of_fifths():
    drawn = chords.map()
    angles = {
        str(c): np.arctan2(x, y) % (2 * np.pi)
        for c, (x, y) in zip(drawn.chords, drawn.points, strict=True)
    }
    clockwise = sorted([*angles][:12], key=lambda name: round(angles[name], 2) % 6.28)
    assert clockwise == "C G D A E B F# Db Ab Eb Bb F".split()
    assert drawn.captures["fifths"] > 0.6
    assert drawn.captures["inversions"] == 1


def test_the_picture_names_every_chord_and_no_name_covers_another():
    picture = ElementTree.fromstring(chords.map(["maj7", "m7", "7", "m7b5", "dim7"]).svg())
    labels = [text for text in picture.findall("{*}text") if text.get("stroke")]
    assert len({label.text for label in labels}) == 60
    places = np.array([(float(label.get("x")), float(label.get("y"))) for label in labels])
    assert (np.abs(places[:, None] - places) < (30, 18)).all(2).sum() == 60
    assert ((places > 20) & (places < (780, 860))).all()


def test_the_measures_tell_known_embeddings_apart():
    def by_fifths(pitched):
        angles = np.array([7 * pitches[0] * np.pi / 6 for pitches in pitched])
        return np.stack([np.cos(angles), np.sin(angles)], 1)

    plain = structure.measure(structure.pitch_class_vectors)
    assert (plain["inversions"], plain["relative's rank"]) == (
        1,
        3,
    )  # C shares two notes with three
    assert structure.measure(by_fifths)["fifths"] > 0.98 > 0.5 > plain["fifths"]
    random = np.random.default_rng(0)
    noise = structure.measure(lambda c: random.normal(size=(len(c), 16)))
    assert noise["inversions"] < 0.2


def test_bad_requests(tmp_path):
    with pytest.raises(MotivicError, match="'wonky' is not a quality"):
        chords.map(["m", "wonky"])
    with pytest.raises(MotivicError, match=r"as \.svg"):
        chords.map().write(tmp_path / "map.png")


def test_gensim_loads_the_embeddings(tmp_path):
    models = pytest.importorskip("gensim.models")
    count = chords.export_vectors(tmp_path / "chords.txt")
    vectors = models.KeyedVectors.load_word2vec_format(tmp_path / "chords.txt")
    assert len(vectors) == count
    for symbol in ("G7", "F#m", "Gbm", "C/E", "Bbmaj7", "A#m7b5"):
        np.testing.assert_allclose(vectors[symbol], chords.embed(symbol), atol=1e-4)
    assert vectors.most_similar("G7")[0][0].startswith("G")
