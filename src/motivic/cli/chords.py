"""The `motivic chords` commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import motivic
from motivic.cli import options as shared
from motivic.cli.output import new_path, new_seed, report, tell_skipped
from motivic.errors import RequestError

if TYPE_CHECKING:
    from motivic.chords import Progression, Suggestion

app = Typer(name="chords", help="Find, substitute, search and voice chords.")
app.callback(invoke_without_command=True)(shared.help_if_alone)

_Chord = Annotated[list[str], Argument(help="A symbol such as F#m7b5, or MIDI pitches: 60 64 67.")]
_CHORDS = "Symbols such as C Am F G7, or a lead sheet, MIDI file or text chart."
_Chords = Annotated[list[str], Argument(help=_CHORDS)]
_Count = Annotated[int, Option("-n", help="How many to list.")]
_Key = Annotated[str | None, Option(help="The key to spell in. [default: judged from the chords]")]
_Style = Annotated[str | None, Option(help="pop, standards or classical. [default: any]")]
_Inversions = Annotated[bool, Option("--inversions", help="List inversions apart.")]
_Sound = Annotated[Path | None, shared.out("Also write it: .mid, .wav, .musicxml, .abc or .svg.")]


@app.command()
def similar(
    chord: _Chord,
    n: _Count = 10,
    key: _Key = None,
    inversions: _Inversions = False,
    model: shared.Model = None,
    json: shared.Json = False,
) -> None:
    """List the chords that are used most like one."""
    found = motivic.chords.similar(" ".join(chord), n, key=key, inversions=inversions, model=model)
    _list(found, "{:.2f}", json)


@app.command("next")
def following(
    chords: _Chords,
    n: _Count = 5,
    key: _Key = None,
    style: _Style = None,
    inversions: _Inversions = False,
    out: _Sound = None,
    model: shared.Model = None,
    force: shared.Force = False,
    json: shared.Json = False,
) -> None:
    """List the likeliest chords to come next. -o writes the progression with the best."""
    given = _progression(chords)
    found = motivic.chords.next(given, n, key=key, style=style, inversions=inversions, model=model)
    if out:
        motivic.chords.write(given.followed_by([found[0].chord]).in_key(key), out, force=force)
    _list(found, "{:.1%}", json, out)


@app.command()
def substitute(
    chords: _Chords,
    index: Annotated[
        int | None,
        Option("--index", "--at", "-i", help="Which chord, from 0. It may also follow the chords."),
    ] = None,
    n: _Count = 5,
    key: _Key = None,
    style: _Style = None,
    inversions: _Inversions = False,
    out: _Sound = None,
    model: shared.Model = None,
    force: shared.Force = False,
    json: shared.Json = False,
) -> None:
    """List other chords for one of a progression. -o writes the progression with the best."""
    if index is None and len(chords) > 1 and chords[-1].isdecimal():
        chords, index = chords[:-1], int(chords[-1][:9])
    if index is None:
        raise RequestError("say which chord with --index: 0 is the first, and -1 the last")
    given = _progression(chords)
    found = motivic.chords.substitute(
        given, index, n, key=key, style=style, inversions=inversions, model=model
    )
    if out:
        motivic.chords.write(given.with_chord(index, found[0].chord).in_key(key), out, force=force)
    _list(found, "{:.1%}", json, out, f"in place of {given[index]}:")


@app.command()
def search(
    query: _Chords,
    folder: Annotated[Path, Argument(help="Lead sheets, MIDI files and charts.", readable=False)],
    n: _Count = 10,
    model: shared.Model = None,
    json: shared.Json = False,
) -> None:
    """Rank a folder's songs by how like the query their harmony is, in any key."""
    from motivic.chords.retrieval.ranking import rank

    matches, skipped = rank(" ".join(query), folder, n, model=model, quiet=False)
    lines = [
        f"{m.score:.3f}  {m.shift:+d}  {m.path}{f'#{m.part}' * bool(m.part)}  {m.title}".rstrip()
        for m in matches
    ]
    listed = [match._asdict() | {"path": str(match.path)} for match in matches]
    report({"matches": listed, "skipped": skipped}, lines, as_json=json)
    tell_skipped({} if json else skipped)


@app.command("map")
def draw_map(
    out: Annotated[Path | None, shared.out("The SVG file. [default: chord-map.svg]")] = None,
    qualities: Annotated[str, Option(help="Those to show, such as maj7,m7,7.")] = "maj,m,7",
    model: shared.Model = None,
    force: shared.Force = False,
    json: shared.Json = False,
) -> None:
    """Draw the embeddings in two dimensions, and measure what they capture."""
    drawn = motivic.chords.map(qualities.split(","), model=model)
    drawn.write(out := out or new_path("chord-map", ".svg"), force=force)
    points = {str(chord): point for chord, point in zip(drawn.chords, drawn.points, strict=True)}
    lines = [*(f"{name}: {value:.2f}" for name, value in drawn.captures.items()), str(out)]
    facts = {"file": str(out), "captures": drawn.captures, "shown": drawn.shown, "points": points}
    report(facts, lines, as_json=json)


@app.command()
def embed(chords: _Chords, model: shared.Model = None, json: shared.Json = False) -> None:
    """Print each chord's vector."""
    given = _progression(chords, may_be_silent=True)
    rows = [*zip(map(str, given), motivic.chords.embed(given, model=model).tolist(), strict=True)]
    lines = [" ".join([name, *(f"{number:.5f}" for number in vector)]) for name, vector in rows]
    report({"chords": [{"chord": n, "vector": v} for n, v in rows]}, lines, as_json=json)


@app.command()
def export(
    out: Annotated[Path, Argument(help="The text file to write.", readable=False)],
    model: shared.Model = None,
    force: shared.Force = False,
    json: shared.Json = False,
) -> None:
    """Write the embeddings in word2vec's text format."""
    count = motivic.chords.export_vectors(out, model=model, force=force)
    report({"file": str(out), "chords": count}, [f"{count} chords in {out}"], as_json=json)


@app.command()
def show(
    chords: _Chords,
    style: _Style = None,
    out: _Sound = None,
    model: shared.Model = None,
    force: shared.Force = False,
    tempo: shared.Tempo = None,
    meter: shared.Meter = None,
    downbeat: shared.Downbeat = None,
    json: shared.Json = False,
) -> None:
    """List a progression's chords: index, bar, surprise in nats, and voicing. -o writes it."""
    from motivic.chords.retrieval.songs import Song

    if (tempo, meter, downbeat) == (None, None, None):
        given = _progression(chords)
    else:
        given = motivic.chords.read(" ".join(chords), tempo=tempo, meter=meter, downbeat=downbeat)
    surprises = motivic.chords.score(given, style=style, model=model)
    each = zip(
        given,
        Song.of(given).times.tolist(),
        surprises,
        motivic.chords.voicings(given),
        strict=False,
    )
    rows = [
        {"chord": str(c), "bar": round(t + 1, 3), "surprise": s, "pitches": p}
        for c, t, s, p in each
    ]
    if out:
        motivic.chords.write(given, out, force=force)
    line = "{:3} {bar:7g}  {chord:10} {surprise:5.2f}  {pitches}"
    lines = ["  #     bar  chord   surprise  pitches"]
    lines += [line.format(index, **row) for index, row in enumerate(rows)]
    report(
        {"chords": rows, "file": out and str(out)}, [*lines, *[str(out)] * bool(out)], as_json=json
    )


@app.command()
def sample(
    chords: Annotated[list[str] | None, Argument(help="Chords to go on from.")] = None,
    length: Annotated[int, Option(help="How many chords to make.")] = 8,
    key: Annotated[str | None, Option(help="The key to start and spell in. [default: C]")] = None,
    style: _Style = None,
    temperature: Annotated[float, Option(help="Lower gives likelier chords.")] = 0.8,
    seed: shared.Seed = None,
    out: _Sound = None,
    model: shared.Model = None,
    force: shared.Force = False,
    json: shared.Json = False,
) -> None:
    """Make up a progression, or go on from one."""
    start, seed = _progression(chords) if chords else None, new_seed(seed)
    made = motivic.chords.sample(
        start, length, key=key, style=style, temperature=temperature, seed=seed, model=model
    )
    if out:
        motivic.chords.write(made, out, force=force)
    facts = {"chords": [*map(str, made)], "seed": seed, "file": out and str(out)}
    report(facts, [str(made), f"seed {seed}", *[str(out)] * bool(out)], as_json=json)


def _progression(words: Sequence[str], *, may_be_silent: bool = False) -> "Progression":
    from motivic.chords.inputs import progression

    return progression(shared.chords(words), may_be_silent=may_be_silent)


def _list(
    found: Sequence["Suggestion"], style: str, json: bool, out: Path | None = None, *heading: str
) -> None:
    width = max(len(str(chord)) for chord, _ in found)
    lines = [f"{chord!s:{width}}  {style.format(score):>5}" for chord, score in found]
    listed = [{"chord": str(chord), "score": score} for chord, score in found]
    facts = {"chords": listed} | ({"file": str(out)} if out else {})
    report(facts, [*heading, *lines, *[str(out)] * bool(out)], as_json=json)
