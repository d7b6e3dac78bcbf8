"""A tiny, made-up copy of the corpora that the recipes read, each in its own layout and format.

Every corpus holds the same eight songs. The splits keep the versions of a song together, so each
split gets something from every corpus.
"""

from dataclasses import replace
from fractions import Fraction as F

import numpy as np

from motivic import Chord, Key, Note, Tune, formats
from motivic.harmony.accompaniment import accompanied
from motivic.music.lyrics import Syllable

TITLES = ("Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Rowan", "Willow")
SCALE = (60, 62, 64, 65, 67, 69, 71, 72, 74, 76)
TRIADS = ("C:maj", "D:min", "E:min", "F:maj", "G:maj", "A:min")
#: Each fills a bar, in eighth notes.
RHYTHMS = ((2, 2, 2, 2), (2, 1, 1, 2, 2), (3, 1, 2, 2), (1, 1, 2, 4))


def made_up_song(title, random):
    """Sixteen bars in the form A B A' B', and the Harte symbol of each bar's chord."""
    degrees = np.cumsum(random.integers(1, len(TRIADS), 8)) % len(TRIADS)
    bars, step = [], 4
    for _ in degrees:
        bars.append([])
        for eighths in RHYTHMS[random.integers(len(RHYTHMS))]:
            step = int(np.clip(step + random.choice([-3, -2, -1, 1, 2, 3]), 0, len(SCALE) - 1))
            bars[-1].append((SCALE[step], F(eighths, 2)))
    # The second half has another first bar and one substituted chord.
    symbols = [TRIADS[degree] for degree in degrees] * 2
    symbols[10] = "Bb:maj"
    notes, now = [], F(0)
    for bar in (*bars, bars[5], *bars[1:]):
        for pitch, length in bar:
            notes.append(Note(pitch, now, length))
            now += length
    chords = tuple(Chord.parse(symbol, F(4 * bar)) for bar, symbol in enumerate(symbols))
    return Tune(tuple(notes), chords, keys=((F(0), Key()),), title=title), symbols


def write_corpora(root):
    random, files = np.random.default_rng(0), {}
    for number, title in enumerate(TITLES, 1):
        song, symbols = made_up_song(title, random)
        files |= files_of(song, symbols, f"{number:03}")
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def files_of(song, symbols, number):
    title, melody = song.title, replace(song, chords=())
    with_piano = accompanied(song)
    sung = replace(with_piano, lyrics=tuple(Syllable(note.start, "la") for note in song.notes))
    structure, pop909 = f"pop909-structure/POP909/{number}", f"pop909/POP909/{number}"
    chart = " | ".join(map(str, song.chords))
    return {
        f"{structure}/melody.txt": lines(f"{n.pitch} {4 * n.duration}" for n in song.notes),
        f"{structure}/finalized_chord.txt": lines(f"{symbol} [] 0 4" for symbol in symbols),
        f"{structure}/human_label1.txt": "A4B4A4B4",
        # At 120 quarter notes a minute, a beat is half a second.
        f"{pop909}/{number}.mid": formats.render(replace(with_piano, part="MELODY"), "mid"),
        f"{pop909}/beat_midi.txt": lines(f"{b / 2} 1 {int(b % 4 == 0)}" for b in range(65)),
        f"{pop909}/chord_midi.txt": lines(
            f"{2 * bar}\t{2 * bar + 2}\t{symbol}" for bar, symbol in enumerate(symbols)
        ),
        f"openscore-lieder/{title}/song.mxl": formats.render(sung, "musicxml"),
        f"openewld/{title}/song.mxl": formats.render(song, "musicxml"),
        f"openhymnal/{title}.abc": formats.render(song, "abc"),
        f"pdsa-subset/{title}.abc": formats.render(song, "abc"),
        f"cre/{title}.mid": formats.render(melody, "mid"),
        f"music21/corpus/airdsAirs/{title}.abc": formats.render(melody, "abc"),
        f"english-tune-books/{title}.abc": formats.render(melody, "abc"),
        f"openscore-quartets/{title}/quartet.mxl": formats.render(melody, "musicxml"),
        f"billboard/{number}/salami_chords.txt": (
            f"# title: {title}\n# metre: 4/4\n\n0.0\tA, verse, | {' | '.join(symbols)} |, (voice)\n"
        ),
        f"jazz-chords/SongDB/{title}.txt": f"Title = {title}\nTimeSig = 4 4\n {chart} |\n",
        f"palestrina/{title}.krn": as_kern(song),
    }


def as_kern(song):
    """One voice in 4/2. Comments pad it to the length of a real movement."""
    names = dict(zip(SCALE, "c d e f g a b cc dd ee".split(), strict=True))
    values = {F(1, 2): "8", F(1): "4", F(3, 2): "4.", F(2): "2"}
    notes = (values[note.duration] + names[note.pitch] for note in song.notes)
    return lines([f"!!!OPR: {song.title}", "**kern", "*M4/2", *notes, "*-", *["!! padding"] * 250])


def lines(items):
    return "".join(f"{item}\n" for item in items)
