"""Every flow of the studio in Chromium. Any console error or outside request fails a test."""

import json
import os
import re
import wave
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from studio_server import CHROMIUM, Studio, chromium

import motivic
from motivic.harmony.accompaniment import chord_tracks

pytestmark = pytest.mark.skipif(not (CHROMIUM or os.environ.get("CI")), reason="needs Chromium")
expect.set_options(timeout=20_000)

TESTS = Path(__file__).parent
LANTERNS = motivic.read(TESTS.parent / "examples/lanterns.abc")
OTHER = {"notes": [[60, 0, 1, 80], [64, 1, 3, 80]]}
#: A keyboard and an output in place of Web MIDI's, and a record of every oscillator's start.
DEVICES = """
window.keyboard = {}; window.midiSent = []; window.sounded = [];
const port = { name: "My DAW", send: (message, at) => midiSent.push([...message, at]) };
const access = { inputs: new Map([[1, keyboard]]), outputs: new Map([[1, port]]) };
navigator.requestMIDIAccess = async () => access;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (when) {
  sounded.push([Math.round(69 + 12 * Math.log2(this.frequency.value / 440)), when]);
  start.call(this, when);
};
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with Studio(tmp_path_factory.mktemp("studio") / "work.json") as studio:
        studio.fresh = studio.project.read_bytes()
        yield studio


@pytest.fixture
def page(browser, studio):
    studio.project.write_bytes(studio.fresh)
    page = browser.new_page(viewport={"width": 1280, "height": 760})
    # Chromium logs each refused request itself. A test that expects some says so here.
    page.refusals, errors, asked = False, [], []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("request", lambda request: asked.append(request.url))
    page.add_init_script(DEVICES)
    page.goto(studio.url)
    page.wait_for_selector("html[data-ready]")
    yield page
    expect(page.locator("#saved")).not_to_have_text("Saving…")
    page.context.close()
    assert [e for e in errors if not (page.refusals and "Failed to load resource" in e)] == []
    assert [url for url in asked if not url.startswith((studio.url, "data:", "blob:"))] == []


def work(page):
    return page.evaluate("import('/store.js').then((store) => store.work())")


def notes(tune):
    if isinstance(tune, dict):
        return [tuple(note[:3]) for note in tune["notes"]]
    return [(note.pitch, float(note.start), float(note.duration)) for note in tune.notes]


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def answered(page, path):
    return page.expect_response(lambda response: response.url.endswith(f"/api/{path}"))


def finish(page, id):
    page.click(f"#{id}")
    expect(page.locator(f"#{id}")).not_to_have_attribute("aria-busy", "true")


def reload(page):
    expect(page.locator("#saved")).to_have_text("Saved")
    page.reload()
    page.wait_for_selector("html[data-ready]")


def drop(page, name, data):
    script = """([name, bytes]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    page.evaluate(script, [name, list(data)])


def paste(page, abc):
    page.click("#bring")
    page.fill("#abc", abc)
    finish(page, "read-abc")
    expect(page.locator("#bringing")).to_be_hidden()


def heard(page, count):
    """The first notes that were handed to the audio clock: pitch and seconds."""
    for _ in range(400):
        if len(sounded := page.evaluate("sounded")) >= count:
            return sounded[:count]
        page.wait_for_timeout(50)
    raise AssertionError("too few notes were played")


def exported(page, name, folder):
    press(page, "Export")
    with page.expect_download() as download:
        press(page, name)
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_one_click_plays_a_variation(page):
    page.select_option("#backing", "none")
    finish(page, "make")
    expect(page.locator("#variations .card")).to_have_count(8)
    first = notes(work(page)["variations"][0])
    assert [pitch for pitch, _ in heard(page, 2)] == [note[0] for note in first[:2]]
    assert [note[1:] for note in first] == [note[1:] for note in notes(LANTERNS)]
    new = set(first) - set(notes(LANTERNS))
    expect(page.locator("#variations .playing .note.new")).to_have_count(len(new))


def test_locks_and_the_key_hold_and_a_result_becomes_the_source(page):
    press(page, "Lock bar 2")
    press(page, "Lock notes", "radio")
    page.locator("#editor .note").nth(1).click()
    page.fill("#amount", "1")
    finish(page, "make")
    locked = {note for note in notes(LANTERNS) if 8 <= note[1] < 12} | {notes(LANTERNS)[1]}
    variations = work(page)["variations"]
    assert all(locked < set(notes(tune)) for tune in variations)
    page.locator("#variations .card").last.get_by_text("Use").click()
    assert work(page)["source"] == variations[-1] | {"file": work(page)["varied"]["file"]}
    assert work(page)["locked_notes"] == [notes(LANTERNS)[1][1]]

    page.select_option("#key", "G minor")
    press(page, "Lock bar 2")
    finish(page, "make")
    pitches = {note[0] % 12 for tune in work(page)["variations"] for note in tune["notes"]}
    assert 10 in pitches and 11 not in pitches


def test_every_way_to_vary_gives_cards(page):
    for index in range(page.locator("#way option").count()):
        before = work(page)["variations"]
        page.select_option("#way", index=index)
        finish(page, "make")
        expect(page.locator("#vary-error")).to_be_empty()
        assert work(page)["variations"] not in ([], before)


def test_a_dropped_file_offers_its_parts(page):
    path = TESTS / "cases/band.mid"
    drop(page, path.name, path.read_bytes())
    expect(page.locator("#part")).to_be_visible()
    assert notes(work(page)["source"]) == notes(motivic.read(path))
    page.select_option("#part", "1")
    expect(page.locator("#editor .note")).to_have_count(len(motivic.read(path, part=1).notes))
    assert notes(work(page)["source"]) == notes(motivic.read(path, part=1))
    assert [notes(tune) for tune in work(page)["kept"]] == [notes(LANTERNS)]


def test_examples_and_pasted_abc(page):
    page.click("#bring")
    press(page, "Over the Stile")
    expect(page.locator("#facts")).to_have_text("D major · 6/8 · 8 bars")
    paste(page, "C2 E2 G4 |")
    assert notes(work(page)["source"]) == [(60, 0, 1), (64, 1, 1), (67, 2, 2)]
    page.click("#bring")
    page.fill("#abc", "X:1\nT:One\nK:C\nC8|\n\nX:2\nT:Two\nK:C\nD8|")
    finish(page, "read-abc")
    page.select_option("#part", "2 Two")
    expect(page.locator("#title")).to_have_value("Two")


def test_a_keyboard_is_recorded_to_a_click(page):
    page.fill("#tempo", "120")
    page.click("#bring")
    finish(page, "record")
    page.evaluate("""async () => {
      const { context } = (await import("/player.js")).audio();
      const ready = () => sounded.length && context.getOutputTimestamp().contextTime;
      while (!ready()) await new Promise((go) => setTimeout(go, 10));
      const { contextTime, performanceTime } = context.getOutputTimestamp();
      const bar = performanceTime + 1000 * (sounded[0][1] + 2 - contextTime);
      const played = [[60, 12, 470], [62, 485, 960], [64, 1020, 1480], [67, 1490, 1980]];
      for (const [pitch, on, off] of played) {
        keyboard.onmidimessage({ data: [0x90, pitch, 90], timeStamp: bar + on });
        keyboard.onmidimessage({ data: [0x90, pitch, 0], timeStamp: bar + off });
      }
    }""")
    clicks = [when for pitch, when in heard(page, 7) if pitch > 80]
    assert np.diff(clicks) == pytest.approx(0.5)
    finish(page, "record")
    assert notes(work(page)["source"]) == [(60, 0, 1), (62, 1, 1), (64, 2, 1), (67, 3, 1)]


def test_notes_are_drawn_moved_stretched_and_deleted(page):
    page.click("#bring")
    finish(page, "blank")
    box = page.locator("#editor").bounding_box()
    beat, row, top = box["width"] / 20, box["height"] / 19, 77

    def drag(*places):
        for index, (time, pitch) in enumerate(places):
            page.mouse.move(box["x"] + time * beat, box["y"] + (top - pitch + 0.5) * row)
            index or page.mouse.down()
        page.mouse.up()

    drag((1.1, 68))
    assert notes(work(page)["source"]) == [(68, 1, 1)]
    drag((1.95, 68), (3, 68))
    drag((1.5, 68), (2.5, 70))
    assert notes(work(page)["source"]) == [(70, 2, 2)]
    for key in ("Enter", "ArrowUp", "Shift+ArrowRight"):
        page.keyboard.press(key)
    assert notes(work(page)["source"]) == [(70, 2, 2), (71, 4, 2.25)]
    page.locator("#editor .note").first.click(button="right")
    assert notes(work(page)["source"]) == [(71, 4, 2.25)]
    page.keyboard.press("Control+z")
    assert len(work(page)["source"]["notes"]) == 2
    page.click("#redo")
    assert len(work(page)["source"]["notes"]) == 1


def test_a_drawn_tune_gets_the_key_of_its_notes(page):
    page.click("#bring")
    finish(page, "blank")
    page.focus("#editor")
    for step in (2, 2, 2, 1, 2, -2, -1, -2, -2):  # From G: A B C# D E D C# B A
        for key in ["Enter"] + ["ArrowUp" if step > 0 else "ArrowDown"] * abs(step):
            page.keyboard.press(key)
    expect(page.locator("#facts")).to_contain_text("A major")


@pytest.mark.parametrize("meter", ["2/4", "3/4", "4/4", "6/8"])
def test_a_tune_in_a_usual_meter_has_another_to_blend_with(page, meter):
    paste(page, f"X:1\nM:{meter}\nL:1/8\nK:C\nCDEF GABc BAGF EDCC CDEF GFED")
    press(page, "Blend", "tab")
    expect(page.locator("#grid button")).to_have_count(25)
    expect(page.locator("#corner-b")).not_to_have_text("Untitled")


def test_dragging_the_pad_changes_the_melody_in_time(page):
    page.fill("#tempo", "240")
    press(page, "Blend", "tab")
    expect(page.locator("#grid button")).to_have_count(25)
    box = page.locator("#pad").bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 20)
    page.mouse.down()
    for step in range(1, 12):
        page.mouse.move(box["x"] + step * box["width"] / 10, box["y"] + step * box["height"] / 10)
        page.wait_for_timeout(120)
    page.mouse.up()
    twelfths = np.array([when for _, when in heard(page, 8)]) * 4 * 12
    assert twelfths - twelfths[0] == pytest.approx(np.round(twelfths - twelfths[0]), abs=1e-3)
    press(page, "Use 100% across, 100% down")
    harbour = motivic.read(TESTS.parent / "examples/harbour.abc")
    assert notes(work(page)["source"]) == notes(harbour)


def test_the_pad_drops_stale_replies_and_sends_no_queue(page):
    press(page, "Blend", "tab")
    expect(page.locator("#blended .caption")).to_have_text("50% across, 50% down")
    held = []
    page.route("**/api/blend/at", lambda route: held.append(route))
    for _ in range(5):
        page.press("#pad", "ArrowRight")
    with answered(page, "blend"):
        page.select_option("#blend-concept", "rhythm")
    assert len(held) == 1
    with page.expect_request("**/api/blend/at") as following:
        held[0].continue_()
    assert following.value.post_data_json["at"] == [0.75, 0.5]
    expect(page.locator("#blended .caption")).to_have_text("50% across, 50% down")
    while len(held) < 2:
        page.wait_for_timeout(10)
    held[1].continue_()
    expect(page.locator("#blended .caption")).to_have_text("75% across, 50% down")


def test_chords_are_heard_replaced_and_proposed(page):
    page.locator("#lane button", has_text="C").first.click()
    expect(page.locator("#chord-place")).to_have_text("Chord in bar 2")
    assert {pitch % 12 for pitch, _ in heard(page, 3)} <= {0, 4, 7}
    expect(page.locator("#next .chip")).to_have_count(6)
    page.locator("#substitutes").get_by_label("Hear Am", exact=True).click()
    page.locator("#substitutes").get_by_label("Use Am", exact=True).click()
    expect(page.locator("#lane [aria-pressed=true]")).to_have_text("Am")
    page.fill("#chord", "C-7")
    page.press("#chord", "Enter")
    expect(page.locator("#lane [aria-pressed=true]")).to_have_text("Cm7")

    page.evaluate("sounded.length = 0")
    page.locator("#map").get_by_text("E7", exact=True).click()
    assert {pitch % 12 for pitch, _ in page.evaluate("sounded")} == {4, 8, 11, 2}
    finish(page, "harmonize")
    press(page, "Use Chords 2")
    project = work(page)
    assert project["source"]["chords"] == project["harmonies"][1]
    assert notes(project["source"]) == notes(LANTERNS)


def test_a_song_is_made_of_kept_phrases_and_shows_its_motifs(page):
    finish(page, "make")
    page.locator("#variations .card").last.get_by_text("Keep").click()
    press(page, "Song", "tab")
    page.fill("#form", "A B")
    press(page, "Add A")
    page.get_by_label("B is").select_option("1 · Lanterns")
    finish(page, "compose")
    project = work(page)
    piece = project["song"]["piece"]
    assert [name for _, name in piece["sections"]] == ["A", "B", "A"]
    pitches = [bytes(note[0] for note in tune["notes"]) for tune in (project["kept"][0], piece)]
    assert pitches[0][2:-2] in pitches[1]
    press(page, "Motifs A B A")
    page.locator("#motifs button").first.click()
    expect(page.locator("#piece .playing")).to_be_visible()
    assert page.locator("#motifs img").evaluate("(image) => image.decode().then(() => image.width)")


def test_notation_is_engraved(page):
    press(page, "Notation", "radio")
    expect(page.locator("#notation img")).to_have_attribute("src", re.compile("^data:image/svg"))
    drawn = page.locator("#notation img").evaluate("(image) => decodeURIComponent(image.src)")
    assert drawn.count('class="note"') == len(LANTERNS.notes)


def test_space_plays_and_stops_and_the_playhead_moves(page):
    page.focus("#make")
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_accessible_name("Stop")
    playhead = page.locator("#editor .playhead")
    expect(playhead).to_have_css("visibility", "visible")
    expect(playhead).not_to_have_attribute("x1", playhead.get_attribute("x1"))
    page.keyboard.press("Space")
    expect(playhead).to_have_css("visibility", "hidden")
    page.press("#title", "Space")
    expect(page.locator("#play")).to_have_accessible_name("Play")
    assert work(page)["variations"] == []


RENDER = """async ([tune, settings, seconds]) => {
  const { Sequencer } = await import("/sequencer.js"), { Synth } = await import("/synth.js");
  const { playable } = await import("/playback.js");
  const context = new OfflineAudioContext(1, 16000 * seconds, 16000);
  const sequencer = new Sequencer(new Synth(context), settings, await playable(tune), 0.25);
  for (let time = 0; time < seconds; time += 0.07) sequencer.until(time);
  return JSON.stringify([...(await context.startRendering()).getChannelData(0)]);
}"""


def test_rendered_audio_has_the_pitches_and_the_timing(page):
    paste(
        page, "X:1\nM:4/4\nL:1/8\nQ:1/4=60\nK:C\nC z ^F z2 a z2 | [Q:1/4=120] z2 B,2 z4 | c2 z6 |"
    )
    settings = {"tempo": 120, "loop": True, "backing": "none"}
    audio = np.array(json.loads(page.evaluate(RENDER, [work(page)["source"], settings, 5])))
    wanted = [(60, 0), (66, 0.5), (81, 1.25), (59, 2.25), (72, 3), (60, 4), (66, 4.5)]
    loud = np.flatnonzero(np.abs(audio) > 0.01)
    onsets = loud[np.diff(loud, prepend=-9999) > 800]
    assert onsets / 16000 - 0.25 == pytest.approx([time for _, time in wanted], abs=0.003)
    for onset, (pitch, _) in zip(onsets, wanted, strict=True):
        spectrum = np.abs(np.fft.rfft(audio[onset : onset + 3200] * np.hanning(3200), 160_000))
        assert 69 + 12 * np.log2(spectrum.argmax() / 4400) == pytest.approx(pitch, abs=0.03)


def test_rendered_chords_sound_only_when_asked_for_and_never_clip(page):
    paste(page, '"F"z4 z2 c\'2 |')

    def rendered(backing):
        settings = {"tempo": 120, "loop": False, "backing": backing}
        return np.array(json.loads(page.evaluate(RENDER, [work(page)["source"], settings, 2])))

    assert not rendered("none")[:24_000].any()
    audio = rendered("chords")
    spectrum = np.abs(np.fft.rfft(audio[8000:24_000] * np.hanning(16_000)))
    peaks = np.flatnonzero(spectrum > 0.6 * spectrum.max())
    assert set(np.round(69 + 12 * np.log2(peaks / 440)) % 12) == {5, 9, 0}
    assert np.abs(audio).max() < 1


def test_midi_out_sends_each_note_in_time_and_ends_it(page):
    paste(page, "C2 E2 G2 c2 |")
    page.fill("#tempo", "300")
    page.click("#find-outputs")
    page.select_option("#output", "My DAW")
    page.click("#play")
    expect(page.locator("#play")).to_have_accessible_name("Play")
    sent = page.evaluate("midiSent")
    on, off = ([message for message in sent if message[0] == status] for status in (0x90, 0x80))
    assert [message[1] for message in on] == [message[1] for message in off] == [60, 64, 67, 72]
    assert all(start[3] < end[3] for start, end in zip(on, off, strict=True))
    assert sorted(on, key=lambda message: message[3]) == on
    assert page.evaluate("sounded") == []


def test_exports_hold_the_melody_at_the_tempo_heard(page, tmp_path):
    page.fill("#tempo", "150")
    for name in ("MIDI", "MusicXML", "ABC"):
        path = exported(page, name, tmp_path)
        tune = motivic.read(path)
        assert (path.stem, notes(tune)) == ("Lanterns", notes(LANTERNS))
        assert tune.tempos[0][1] == pytest.approx(150)
    with wave.open(str(exported(page, "WAV", tmp_path))) as sound:
        assert 12 < sound.getnframes() / sound.getframerate() < 17


def test_work_survives_a_reload_and_a_restart(page, studio):
    page.refusals = True
    finish(page, "make")
    press(page, "Lock bar 3")
    before = work(page)
    reload(page)
    assert work(page) == before
    studio.stop()
    page.click("#keep-source")
    expect(page.locator("#top-error")).to_contain_text("isn’t answering")
    studio.start()
    reload(page)
    assert work(page) == before | {"kept": [before["source"]]}


def test_a_project_file_brings_all_back_and_loses_nothing(page, tmp_path):
    finish(page, "make")
    before, path = work(page), exported(page, "Project file", tmp_path)
    paste(page, "C2 E2 G4 |")
    pasted = work(page)["source"]
    drop(page, path.name, path.read_bytes())
    expect(page.locator("#variations .card")).to_have_count(8)
    assert work(page) == before | {"kept": [pasted]}


def test_a_second_page_does_not_undo_the_first(page, studio):
    page.refusals = True
    studio.project.write_text(json.dumps({"format": 1, "source": OTHER, "tempo": 55}))
    page.click("#keep-source")
    expect(page.locator("#top-error")).to_contain_text("Another page")
    assert json.loads(studio.project.read_bytes())["tempo"] == 55
    page.click("#overwrite")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert json.loads(studio.project.read_bytes()) == work(page)
    assert [notes(tune) for tune in work(page)["kept"]] == [notes(LANTERNS), notes(OTHER)]


def test_errors_are_words_beside_their_cause_and_lose_nothing(page):
    page.refusals, before = True, work(page)["source"]
    drop(page, "song.mid", b"MThd\0\0")
    expect(page.locator("#file-error")).to_contain_text("MIDI")
    press(page, "Done")
    press(page, "Harmony", "tab")
    expect(page.locator("#chord")).to_have_value("G")
    page.fill("#chord", "Q7")
    page.press("#chord", "Enter")
    expect(page.locator("#harmony-error")).to_contain_text("Q7")
    press(page, "Song", "tab")
    page.fill("#form", "A ? B")
    finish(page, "compose")
    expect(page.locator("#song-error")).to_contain_text("?")
    assert work(page)["source"] == before


def test_a_title_stays_text(page):
    title = "<img src=x onerror=alert(1)>"
    paste(page, f"X:1\nT:{title}\nK:C\nCDEF GABc|")
    page.click("#keep-source")
    press(page, "Blend", "tab")
    expect(page.locator("#corner-a")).to_have_text(title)
    expect(page.locator("#kept .caption").last).to_contain_text(title)
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_every_control_has_a_name_and_fits_a_small_laptop_in_both_themes(page):
    page.set_viewport_size({"width": 1024, "height": 600})
    finish(page, "make")
    backgrounds = set()
    for name in ("Vary", "Blend", "Harmony", "Song"):
        press(page, name, "tab")
        page.click("#theme")
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        for box in ("html", "main", "aside"):
            assert page.locator(box).evaluate("(box) => box.scrollWidth <= box.clientWidth")
        controls = re.findall(
            r"- (?:button|combobox|slider|\w+box|radio|spinbutton)\b(.*)",
            page.locator("body").aria_snapshot(),
        )
        assert len(controls) > 20
        assert [rest for rest in controls if not rest.startswith(' "')] == []
    assert len(backgrounds) == 2
    press(page, "Blend", "tab")
    expect(page.locator("#pad")).to_be_in_viewport(ratio=1)


def bring_band(page):
    path = TESTS / "cases/band.mid"
    drop(page, path.name, path.read_bytes())
    expect(page.locator("#part")).to_be_visible()
    press(page, "Done")
    return motivic.read(path)


def test_using_a_result_keeps_the_melody_that_it_replaces(page):
    finish(page, "make")
    for index in (0, 1):
        page.locator("#variations .card").nth(index).get_by_text("Use").click()
    page.press("#editor", "Enter")
    edited = notes(work(page)["source"])
    page.fill("#tempo", "77")
    press(page, "Blend", "tab")
    press(page, "Use 50% across, 50% down")
    reload(page)
    kept = work(page)["kept"]
    assert [notes(tune) for tune in kept] == [notes(LANTERNS), edited]
    assert kept[1]["tempos"][0][1] == pytest.approx(77)


def test_choosing_another_part_keeps_an_edited_reading(page):
    bring_band(page)
    page.press("#editor", "Enter")
    edited = work(page)["source"]
    page.click("#bring")
    page.select_option("#part", "1")
    expect(page.locator("#kept .card")).to_have_count(2)
    assert work(page)["kept"][1] == edited


def test_variations_share_one_copy_of_the_other_tracks(page):
    band = bring_band(page)
    finish(page, "make")
    assert not any(tune["accompaniment"] for tune in work(page)["variations"])
    reload(page)
    page.locator("#variations .card").last.get_by_text("Use").click()
    tracks = work(page)["source"]["accompaniment"]
    assert [notes(track) for track in tracks] == [notes(track) for track in band.accompaniment]


def test_a_new_chord_is_heard_and_exported_and_the_tracks_are_not_lost(page, tmp_path):
    band = bring_band(page)
    press(page, "Add a chord in bar 1")
    page.fill("#chord", "F#")
    page.press("#chord", "Enter")
    expect(page.locator("#backing")).to_have_value("chords")
    page.evaluate("sounded.length = 0")
    page.click("#play")
    assert {pitch % 12 for pitch, _ in heard(page, 5)} >= {6, 10, 1}

    def pitched(backing):
        page.select_option("#backing", backing)
        tracks = motivic.read(exported(page, "MIDI", tmp_path)).accompaniment
        return sorted(note for track in tracks if not track.is_drum for note in notes(track))

    assert {note[0] % 12 for note in pitched("chords")} == {6, 10, 1}
    own = sorted(note for t in band.accompaniment if not t.is_drum for note in notes(t))
    assert pitched("tracks") == own
    assert pitched("none") == []


@pytest.mark.parametrize("meter", ["7/8", "5/8", "6/8", "3/2", "4/8"])
def test_the_roll_has_the_beats_that_python_counts(page, meter):
    paste(page, f"X:1\nM:{meter}\nL:1/8\nK:C\nC")
    lengths = motivic.Meter.parse(meter).beats
    expect(lines := page.locator("#editor line.beat")).to_have_count(5 * (len(lengths) - 1))
    places = lines.evaluate_all(
        "(lines) => lines.map((line) => parseFloat(line.getAttribute('x1')))"
    )
    starts = np.cumsum([0, *map(float, lengths * 5)])  # The roll shows five bars.
    inner = np.delete(starts, np.s_[:: len(lengths)])
    assert places == pytest.approx(100 * inner / starts[-1], abs=0.001)


def test_chords_play_as_in_python_and_follow_a_melody_that_grows(page):
    abc = 'X:1\nM:7/8\nL:1/8\nK:C\n"C"C4 "Am"E3|A7|"N.C."B4 "G7"G3|'
    paste(page, abc)
    page.press("#editor", "Enter")
    played = page.evaluate("""async () => {
      const { Sequencer } = await import("/sequencer.js"), { work } = await import("/store.js");
      const { playable } = await import("/playback.js");
      return new Sequencer(null, {}, await playable(work().source), 0).events;
    }""")
    tracks = chord_tracks(motivic.formats.parse(f"{abc}G2|".encode()))
    expected = sorted(note for track in tracks for note in notes(track))
    assert sorted(tuple(note[1:4]) for note in played if note[0] == "chords") == expected


def test_proposed_chords_play_under_the_melody_as_it_is_now(page):
    press(page, "Harmony", "tab")
    finish(page, "harmonize")
    page.press("#editor", "Enter")
    press(page, "Keep Chords 2")
    project = work(page)
    assert notes(project["kept"][0]) == notes(project["source"]) != notes(LANTERNS)


@pytest.mark.parametrize(
    ("tab", "button", "route"), [("Vary", "make", "vary"), ("Harmony", "harmonize", "harmonize")]
)
def test_answers_about_a_tune_that_has_gone_are_dropped(page, tab, button, route):
    held = []
    page.route(f"**/api/{route}", lambda route: held.append(route))
    press(page, tab, "tab")
    page.click(f"#{button}")
    paste(page, "C2 E2 G4 |")
    held[0].continue_()
    expect(page.locator(f"#{button}")).not_to_have_attribute("aria-busy", "true")
    assert work(page)["variations"] == work(page)["harmonies"] == []


def test_a_card_that_goes_stops_playing(page):
    page.check("#loop")
    finish(page, "make")
    page.click("#undo")
    expect(page.locator("#play")).to_have_accessible_name("Play")


def test_a_long_tune_plays_from_any_bar_and_tab_passes_its_bars(page):
    paste(page, "z8 |" * 20 + "C2 E2 G2 E2 |" * 30 + "B2 A2 G4 |")
    page.click("#play")
    assert heard(page, 1)[0][0] == 60
    page.click("#play")
    page.evaluate("sounded.length = 0")
    page.get_by_label("Lock bar 51").click(modifiers=["Shift"])
    assert [pitch for pitch, _ in heard(page, 2)] == [71, 69]
    assert work(page)["locked_bars"] == []
    for key in ("Home", "ArrowRight", "Enter", "Tab", "Tab", "Tab"):
        page.keyboard.press(key)
    assert work(page)["locked_bars"] == [1]
    expect(page.get_by_role("tab", name="Vary")).to_be_focused()
    finish(page, "make")
    assert page.locator("#variations .note").first.bounding_box()["width"] >= 3


def test_a_moved_triplet_keeps_its_lock_through_a_reload(page):
    paste(page, "(3CDE z6 | G8 |")
    for key in ["ArrowRight"] * 3 + ["l"] + ["Alt+ArrowRight"] * 7:
        page.press("#editor", key)
    before = work(page)
    reload(page)
    assert work(page) == before
    expect(page.locator("#editor .locked")).to_have_count(1)


def test_work_is_saved_once_its_folder_is_back(page, studio):
    page.refusals, folder = True, studio.project.parent
    away = folder.rename(folder.with_name("away"))
    try:
        page.click("#keep-source")
        expect(page.locator("#saved")).to_have_text("Not saved")
        expect(page.locator("#top-error")).to_contain_text("folder")
    finally:
        away.rename(folder)
    expect(page.locator("#saved")).to_have_text("Saved")
    assert len(json.loads(studio.project.read_bytes())["kept"]) == 1
