"""Small MusicXML files for the tests."""

import io
import zipfile
from pathlib import Path

FAULTS = Path(__file__).parent / "faults"
TIME = "<time><beats>4</beats><beat-type>4</beat-type></time>"
REPEAT = '<barline><repeat direction="backward"/></barline>'


def note(name, duration=4, extra="", voice=1, staff=1):
    sound = f"<pitch><step>{name[0]}</step><octave>{name[1:] or 4}</octave></pitch>"
    sound = {"rest": "<rest/>", "drum": "<unpitched/>"}.get(name, sound)
    place = f"<voice>{voice}</voice><staff>{staff}</staff>"
    return f"<note>{sound}<duration>{duration}</duration>{place}{extra}</note>"


def backup(duration=4):
    return f"<backup><duration>{duration}</duration></backup>"


def direction(content, sound=""):
    return f"<direction><direction-type>{content}</direction-type>{sound}</direction>"


def harmony(kind, extra=""):
    return f"<harmony><root><root-step>C</root-step></root><kind>{kind}</kind>{extra}</harmony>"


def part(*measures, attributes="", divisions=1):
    setup = f"<attributes><divisions>{divisions}</divisions>{attributes}{TIME}</attributes>"
    return f"<measure>{setup}" + "</measure><measure>".join(measures) + "</measure>"


def score(*parts):
    listed = "".join(
        f'<score-part id="P{i}"><part-name>Flûte {i}</part-name>'
        "<midi-instrument><midi-program>74</midi-program></midi-instrument></score-part>"
        for i in range(len(parts))
    )
    music = "".join(f'<part id="P{i}">{text}</part>' for i, text in enumerate(parts))
    head = f"<work><work-title>Étude</work-title></work><part-list>{listed}</part-list>"
    return f'<?xml version="1.0" encoding="UTF-8"?><score-partwise>{head}{music}</score-partwise>'


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
