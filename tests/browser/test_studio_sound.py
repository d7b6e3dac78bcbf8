"""What the page plays, renders, sends as MIDI and records."""

import base64

import numpy as np
import pytest
from studio_client import band_song
from studio_page import LANTERNS, TESTS, notes

import motivic
from motivic.harmony.accompaniment import chord_tracks

RATE = 22_050
RENDER = """async ([seconds, loops, rate]) => {
  const { Sequencer } = await import("/sound/sequencer.js");
  const { Synth } = await import("/sound/synth.js");
  const { backingEvents } = await import("/sound/backing.js");
  const song = (await import("/state/store.js")).work();
  const span = (await import("/state/time.js")).loopOf(song.source);
  const passage = { song, span, loops, backing: await backingEvents(song) };
  const context = new OfflineAudioContext(1, rate * seconds, rate);
  const sequencer = new Sequencer(new Synth(context), passage, 0, 0.25);
  for (let time = 0; time < seconds; time += 0.07) sequencer.until(time);
  const bytes = new Uint8Array((await context.startRendering()).getChannelData(0).buffer);
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}"""
#: Plays four notes, a little off the beat, in the first bar after the count.
PLAY = """async () => {
  const { context } = (await import("/sound/player.js")).audio();
  const ready = () => sounded.length && context.getOutputTimestamp().contextTime;
  while (!ready()) await new Promise((go) => setTimeout(go, 10));
  const { contextTime, performanceTime } = context.getOutputTimestamp();
  const bar = performanceTime + 1000 * (sounded[0][1] + 2 - contextTime);
  const played = [[60, 12, 470], [62, 485, 960], [64, 1020, 1480], [67, 1490, 1980]];
  for (const [pitch, on, off] of played) {
    keyboard.onmidimessage({ data: [0x90, pitch, 90], timeStamp: bar + on });
    keyboard.onmidimessage({ data: [0x90, pitch, 0], timeStamp: bar + off });
  }
}"""
PLAYED = [(60, 0, 1), (62, 1, 1), (64, 2, 1), (67, 3, 1)]


def rendered(page, seconds, *, loops=False):
    """The song's audio, in which it starts after a quarter of a second."""
    return np.frombuffer(base64.b64decode(page.evaluate(RENDER, [seconds, loops, RATE])), "f4")


def spectrum(audio, start, seconds):
    """The level at each tenth of a hertz."""
    part = audio[round(start * RATE) :][: round(seconds * RATE)]
    return np.abs(np.fft.rfft(part * np.hanning(len(part)), 10 * RATE))


def pitch_of(index):
    return 69 + 12 * np.log2(index / 4400)


def is_playing(page, playing=True):
    page.expect("#play").to_have_accessible_name("Stop" if playing else "Play")


def test_rendered_audio_has_the_pitches_and_the_timing(page):
    page.paste("X:1\nM:4/4\nL:1/8\nQ:1/4=60\nK:C\nC z ^F z2 a z2 | [Q:1/4=120] z2 B,2 z4 | c2 z6 |")
    page.fill("#tempo", "120")
    audio = rendered(page, 5, loops=True)
    wanted = [(60, 0), (66, 0.5), (81, 1.25), (59, 2.25), (72, 3), (60, 4), (66, 4.5)]
    loud = np.flatnonzero(np.abs(audio) > 0.01)
    onsets = loud[np.diff(loud, prepend=-RATE) > RATE / 20] / RATE
    assert onsets - 0.25 == pytest.approx([time for _, time in wanted], abs=0.003)
    found = [pitch_of(spectrum(audio, onset, 0.2).argmax()) for onset in onsets]
    assert found == pytest.approx([pitch for pitch, _ in wanted], abs=0.03)


def test_rendered_chords_sound_only_when_asked_for(page):
    page.paste('"F"z4 z2 c\'2 |')
    levels = spectrum(rendered(page, 2), 0.5, 1)
    peaks = np.flatnonzero(levels > 0.35 * levels.max())
    assert set(np.round(pitch_of(peaks)) % 12) == {5, 9, 0}
    page.select_option("#backing", "none")
    assert np.abs(rendered(page, 2)[: round(1.5 * RATE)]).max() < 1e-6


def test_a_rendered_band_has_drums_and_a_bass_and_never_clips(page):
    page.bring("band.mid", band_song(2))
    band = rendered(page, 2)
    page.select_option("#backing", "none")
    alone = rendered(page, 2)
    hi_hat = [spectrum(audio, 0.49, 0.04)[80_000:].mean() for audio in (band, alone)]
    assert hi_hat[0] > 100 * hi_hat[1]
    assert pitch_of(spectrum(band, 0.9, 0.3)[:1000].argmax()) == pytest.approx(36, abs=0.3)
    assert 0.2 < np.abs(band).max() < 0.9


def test_chords_play_as_in_python_and_follow_a_melody_that_grows(page):
    abc = 'X:1\nM:7/8\nL:1/8\nK:C\n"C"C4 "Am"E3|A7|"N.C."B4 "G7"G3|'
    page.paste(abc)
    page.keys("Enter")
    page.type_chord(0, "F")
    page.until(lambda: page.chord_at(0) == "F")
    played = page.evaluate("""async () => (await import("/sound/backing.js"))
      .backingEvents((await import("/state/store.js")).work())""")
    tracks = chord_tracks(motivic.formats.parse(f"{abc}G2|".replace('"C"', '"F"').encode()))
    assert sorted(tuple(note[1:4]) for note in played) == sorted(
        n for t in tracks for n in notes(t)
    )


def test_space_plays_and_stops_whatever_has_the_focus(page):
    page.focus("#vary")
    page.keyboard.press("Space")
    is_playing(page)
    page.expect("#playhead").to_be_visible()
    page.click("#loop")
    page.keyboard.press("Space")
    is_playing(page, False)
    page.expect("#loop").to_be_checked()
    page.page.press("#title", "Space")
    is_playing(page, False)
    assert page.work()["results"] == []


def test_playing_starts_at_the_first_note_and_a_card_a_bar_before_its_own(page):
    page.paste("z8 |" * 20 + "z6 C2 | D8 | z6 E2 | F2 G2 A2 B2 | c8 | d8 |")
    page.fill("#tempo", "20")
    clock = "import('/sound/player.js').then((player) => player.audio().context.currentTime)"
    for bars, pitch in ((None, 60), ((23, 24), 64)):
        bars and page.select(*bars)
        page.forget_sounds()
        page.click("#play")
        [(heard, when)] = page.heard(1)
        assert (heard, when < page.evaluate(clock) + 0.1) == (pitch, True)
        page.click("#play")
    page.fill("#tempo", "400")
    page.forget_sounds()
    page.finish("vary")
    page.heard(1)
    is_playing(page, False)
    assert [p for p, _ in page.evaluate("sounded")] == [
        n[0] for n in notes(page.cards()[0], 84, 100)
    ]


def test_the_pad_changes_the_melody_in_time_and_a_used_blend_is_not_blended_again(page):
    page.fill("#tempo", "240")
    page.select_option("#backing", "none")
    page.press("Blend", "tab")
    page.expect("#grid button").to_have_count(25)
    box = page.locator("#pad").bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 20)
    page.mouse.down()
    for step in range(1, 7):
        page.mouse.move(box["x"] + step * box["width"] / 10, box["y"] + step * box["height"] / 10)
        page.wait_for_timeout(120)
    page.mouse.up()
    twelfths = np.array([when for _, when in page.heard(8)]) * 4 * 12
    assert twelfths - twelfths[0] == pytest.approx(np.round(twelfths - twelfths[0]), abs=1e-3)
    page.expect("#blended .caption").to_have_text("60% across, 60% down")
    shown = page.get_attribute("#blended .note >> nth=0", "d")
    with page.expect_response("**/api/blend/at?*") as again:
        page.press("Use the blend")
    assert notes(again.value.request.post_data_json["a"]) == notes(LANTERNS)
    assert notes(again.value.json()) == notes(page.song())
    page.expect("#blended .note >> nth=0").to_have_attribute("d", shown)
    page.forget_sounds()
    pitches = bytes(note[0] for note in notes(page.song()))
    assert bytes(page.pitches_heard(6)) in 2 * pitches
    page.press("Row 5, column 5")
    page.expect("#blended .caption").to_have_text("100% across, 100% down")
    page.press("Use the blend")
    assert notes(page.song()) == notes(motivic.read(TESTS.parent / "examples/harbour.abc"))


def test_a_chord_typed_while_a_used_card_loops_is_heard(page):
    page.paste("c2 e2 g2 e2 |")
    page.fill("#tempo", "400")
    page.check("#loop")
    page.finish("harmonize")
    page.press("Use harmonize 1")
    page.type_chord(0, "F#")
    page.until(lambda: page.chord_at(0) == "F#")
    page.forget_sounds()
    page.until(lambda: {pitch % 12 for pitch, _ in page.evaluate("sounded")} >= {6, 10, 1})
    page.expect("#substitutes .chip >> nth=0").to_be_visible()


def test_a_card_that_goes_stops_playing(page):
    page.check("#loop")
    page.finish("vary")
    is_playing(page)
    page.click("#undo")
    is_playing(page, False)


def test_a_new_chord_is_heard_and_exported_and_the_band_is_not_lost(page, tmp_path):
    page.bring("band.mid", data := band_song(2))
    page.type_chord(0, "F#")
    page.expect("#backing").to_have_value("both")
    page.forget_sounds()
    page.click("#play")
    page.until(lambda: {pitch % 12 for pitch, _ in page.evaluate("sounded")} >= {6, 10, 1})

    def tracks(backing):
        page.select_option("#backing", backing)
        found = motivic.read(page.exported("MIDI", tmp_path)).accompaniment
        return {track.name: notes(track) for track in found}

    own = {track.name: notes(track) for track in motivic.formats.parse(data).accompaniment}
    assert tracks("tracks") == own
    assert tracks("both").keys() == {*own, "Chords", "Bass"}
    assert tracks("chords").keys() == {"Kit", "Chords", "Bass"}
    assert tracks("none") == {}


def test_midi_out_sends_each_part_on_its_channel_and_ends_every_note(page):
    page.bring("band.mid", data := band_song(2))
    page.fill("#tempo", "400")
    page.click("#find-outputs")
    page.select_option("#output", "My DAW")
    page.click("#play")
    page.until(lambda: page.evaluate("midiSent.length"))
    is_playing(page, False)
    tune = motivic.formats.parse(data)

    def sent(status):
        return [message for message in page.evaluate("midiSent") if message[0] == status]

    for channel, part in zip((0, 1, 2, 9), (tune, *tune.accompaniment), strict=True):
        on = sent(0x90 + channel)
        assert [message[1] for message in on] == [note.pitch for note in part.notes]
        page.until(lambda on=on, channel=channel: len(sent(0x80 + channel)) == len(on))
    assert all(on[3] < off[3] for on, off in zip(sent(0x90), sent(0x80), strict=True))
    assert page.evaluate("sounded") == []

    page.fill("#tempo", "20")
    page.evaluate("midiSent.length = 0")
    page.click("#play")
    page.until(lambda: sent(0x90))
    page.click("#play")  # in the middle of the first notes
    messages = page.evaluate("midiSent")
    on, off = ({(m[0] & 15, m[1]) for m in messages if m[0] >> 4 == kind} for kind in (9, 8))
    assert on == off
    page.evaluate("access.outputs.clear(), access.onstatechange()")
    page.click("#play")
    assert page.heard(1)


def start_recording(page):
    page.fill("#tempo", "120")
    page.click("#bring")
    page.dblclick("#record")
    page.expect("#record").to_have_text("Stop and use it")
    page.evaluate(PLAY)


def test_a_keyboard_is_recorded_to_one_click_that_stops_with_the_take(page):
    start_recording(page)
    assert np.diff([when for pitch, when in page.heard(7) if pitch > 80]) == pytest.approx(0.5)
    page.finish("record")
    assert notes(page.song()) == PLAYED
    page.forget_sounds()
    page.wait_for_timeout(700)
    assert page.evaluate("sounded") == []


def test_a_take_outlasts_a_failed_request_and_a_reload(page):
    page.refusals = True
    page.route("**/api/record?*", lambda route: route.abort(), times=1)
    start_recording(page)
    page.keyboard.press("Escape")
    page.expect("#record-error").to_contain_text("The take is kept")
    page.reload()
    page.finish("retry-take")
    assert notes(page.song()) == PLAYED
