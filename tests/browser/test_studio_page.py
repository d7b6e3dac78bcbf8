"""The ways to work in the page: bringing a song, asking for cards, blending and exporting."""

import re
import wave

import pytest
from playwright.sync_api import expect
from studio_client import band_song
from studio_page import LANTERNS, TESTS, chords, notes

import motivic

REPEATED = "X:1\nM:4/4\nL:1/4\nK:C\n|: C D E G | A G E2 :| F E D F | E D C2 |]"


def test_one_click_plays_a_variation(page):
    page.select_option("#backing", "none")
    page.finish("vary")
    page.expect("#results .card").to_have_count(8)
    first = notes(page.cards()[0])
    assert page.pitches_heard(2) == [note[0] for note in first[:2]]
    assert [note[1:] for note in first] == [note[1:] for note in notes(LANTERNS)]
    new = set(first) - set(notes(LANTERNS))
    assert page.get_attribute("#results .playing .new", "d").count("M") == len(new)
    page.expect("#preview .new").to_have_count(len(new))


def test_every_way_to_vary_gives_cards(page):
    page.select(1, 2)
    for index in range(page.locator("#way option").count()):
        page.select_option("#way", index=index)
        page.finish("vary")
        page.expect("#write-error").to_be_empty()
    page.expect(".results").to_have_count(6)


def test_each_verb_changes_only_the_selected_bars(page):
    page.drag((13, 62), (18, 62))  # across the roll itself
    page.expect("#scope").to_have_text("Selected: bars 3–4")
    for verb in ("vary", "fill", "ornament", "simplify", "harmonize"):
        before = page.song()
        page.finish(verb)
        assert page.locator("#results .roll").first.get_attribute("viewBox").startswith("12 0 8 ")
        page.press(f"Use {verb} 1")
        after, changed = page.song(), chords if verb == "harmonize" else notes
        assert changed(after) != changed(before)
        assert notes(after, 0, 12) + notes(after, 20) == notes(before, 0, 12) + notes(before, 20)
        assert {c for c in {*chords(after)} ^ {*chords(before)} if not 12 <= c[0] < 20} == set()
        page.expect(f".{verb} .used .caption").to_have_text("1 · in use")
        page.click("#undo")


def test_continue_and_fill_write_new_bars_with_the_controls(page):
    page.fill("#bars", "2")
    page.fill("#density", "0.5")
    page.fill("#register", "-0.5")
    page.select_option("#ending", "closed")
    page.finish("continue")
    page.press("Use continue 2")
    page.expect("#facts").to_contain_text("10 bars")
    assert notes(page.song())[: len(LANTERNS.notes) - 1] == notes(LANTERNS)[:-1]
    assert notes(page.song())[-1][0] % 12 == 7
    page.select(11, 11)
    page.finish("fill")
    page.press("Use fill 1")
    page.expect("#facts").to_contain_text("11 bars")
    page.select(1, 2)
    page.finish("continue")
    page.expect(".results h2 >> nth=0").to_have_text("Continue, bars 3–4")


def test_density_and_register_reach_the_model(page):
    def written(level):
        page.fill("#density", level)
        page.fill("#register", level)
        page.finish("continue")
        pitches = [note[0] for card in page.cards() for note in notes(card, 36)]
        return len(pitches) / len(page.cards()), sum(pitches) / len(pitches)

    assert all(low < high for low, high in zip(written("-1"), written("1"), strict=True))


def test_typed_chords_and_words_get_a_topline_with_lyrics_under_its_notes(page):
    page.blank()
    page.finish("topline")
    page.expect("#write-error").to_contain_text("chords first")
    page.fill("#progression", "Am | Dm G7 | E7 | Am")
    page.click("#play")
    assert {pitch % 12 for pitch in page.pitches_heard(4)} == {9, 0, 4}
    page.fill("#words", "Morning comes again\nOver the hill")
    page.finish("topline")
    page.press("Use topline 1")
    song = page.song()
    assert chords(song) == [(0, "Am"), (4, "Dm"), (6, "G7"), (8, "E7"), (12, "Am")]
    page.expect("#facts").to_have_text("A minor · 4/4 · 4 bars")
    sung = page.locator("#lyrics span")
    assert "".join(sung.all_text_contents()).replace("-", "") == "MorningcomesagainOverthehill"
    assert sung.last.bounding_box()["x"] == pytest.approx(
        page.point(song["lyrics"][-1][0], 60)[0], abs=1
    )


def test_bars_have_the_scores_numbers_and_a_repeat_changes_on_both_passes(page, tmp_path):
    page.paste(REPEATED)
    assert page.locator("#ruler button").all_text_contents()[:7] == list("1212345")
    page.select(2, 2)
    for verb in ("vary", "ornament"):
        page.finish(verb)
        page.press(f"Use {verb} 1")
        first, second = ([note[::2] for note in notes(page.song(), at, at + 4)] for at in (4, 12))
        assert first == second != [(69, 1), (67, 1), (64, 2)]
    written = page.exported("ABC", tmp_path).read_text()
    assert "|: C D E G |" in written
    assert ":| F E D F | E D C2 |]" in written


def test_locks_hold_in_every_card(page):
    page.select(2, 2)
    page.press("Lock bar 2")
    page.keyboard.press("Escape")
    page.press("Lock notes", "radio")
    page.locator("#notes .note").nth(1).click()
    page.locator("#notes .note").nth(2).click(button="right")
    assert notes(page.song()) == notes(LANTERNS)
    page.fill("#amount", "1")
    locked = {*notes(LANTERNS, 8, 12), notes(LANTERNS)[1]}
    for verb in ("vary", "fill", "ornament", "simplify"):
        page.finish(verb)
        page.press(f"Use {verb} 1")
        assert locked < set(notes(page.song()))


def test_notes_are_drawn_moved_stretched_and_deleted(page):
    page.blank()
    page.drag((1.1, 68))
    assert notes(page.song()) == [(68, 1, 1)]
    page.drag((1.95, 68), (3, 68))
    page.drag((1.5, 68), (2.5, 70))
    assert notes(page.song()) == [(70, 2, 2)]
    page.keys("Enter", "ArrowUp", "Shift+ArrowRight")
    assert notes(page.song()) == [(70, 2, 2), (71, 4, 2.25)]
    page.locator("#notes .note").first.click(button="right")
    assert notes(page.song()) == [(71, 4, 2.25)]
    page.keyboard.press("Control+z")
    assert len(notes(page.song())) == 2
    page.click("#redo")
    assert len(notes(page.song())) == 1


def test_a_drawn_tune_gets_the_key_of_its_notes(page):
    page.blank()
    page.press("Notation", "radio")
    page.expect("#notation").to_contain_text("no notes")
    page.blank()
    for step in (2, 2, 2, 1, 2, -2, -1, -2, -2):  # From G: A B C# D E D C# B A
        page.keys("Enter", *["ArrowUp" if step > 0 else "ArrowDown"] * abs(step))
    page.expect("#facts").to_contain_text("A major")
    page.expect("#editor").to_be_visible()


def test_examples_pasted_abc_and_a_files_parts(page):
    page.click("#bring")
    page.press("Over the Stile")
    page.expect("#facts").to_have_text("D major · 6/8 · 8 bars")
    for abc in ("C2 E2 G4 |", "X:1\nT:No key\nL:1/8\nC2 E2 G4 |"):
        page.paste(abc)
        assert notes(page.song()) == [(60, 0, 1), (64, 1, 1), (67, 2, 2)]
    path = TESTS / "cases/band.mid"
    page.bring(path.name, path.read_bytes())
    assert notes(page.song()) == notes(motivic.read(path))
    page.click("#correct")
    page.select_option("#part", "1")
    page.until(lambda: notes(page.song()) == notes(motivic.read(path, part=1)))
    page.expect("#kept .card").to_have_count(4)
    page.press("Close")
    page.keys("Enter")
    edited = page.song()
    page.reload()
    page.click("#correct")
    page.select_option("#part", "The likeliest melody")
    page.expect("#kept .card").to_have_count(5)
    assert notes(page.work()["kept"][-1]["source"]) == notes(edited)


def test_key_meter_and_downbeat_can_be_corrected(page, tmp_path):
    page.keys("ArrowRight", "ArrowRight", "l")
    page.click("#correct")
    page.select_option("#key", "E minor")
    page.finish("name-key")
    page.fill("#new-meter", "3/4")
    page.finish("set-meter")
    page.finish("earlier")
    page.press("Close")
    page.expect("#facts").to_contain_text("E minor · 3/4")
    tune = motivic.read(page.exported("MusicXML", tmp_path))
    assert (str(tune.key), str(tune.meter)) == ("E minor", "3/4")
    assert notes(tune) == [(pitch, on - 1, length) for pitch, on, length in notes(LANTERNS)]
    assert page.work()["locked_notes"] == [notes(tune)[1][1]]


@pytest.mark.parametrize("meter", ["7/8", "3/2"])
def test_the_roll_has_the_beats_that_python_counts(page, meter):
    page.paste(f"X:1\nM:{meter}\nL:1/8\nK:C\nC")
    lengths, left = motivic.Meter.parse(meter).beats, page.point(0, 60)[0]
    lines = page.until(lambda: re.findall(r"M([\d.]+)", page.get_attribute("#editor .beat", "d")))
    wanted = [page.point(float(sum(lengths[:n])), 60)[0] - left for n in range(1, len(lengths))]
    assert [*map(float, lines[: len(wanted)])] == pytest.approx(wanted, abs=1.1)


def test_the_roll_zooms_keeps_its_labels_and_scrolls_while_playing(page):
    page.bring("long.mid", band_song(60))
    scroller, width = page.locator("#scroller"), page.locator("#editor").bounding_box()["width"]
    page.click("#zoom-in")
    assert page.locator("#editor").bounding_box()["width"] == pytest.approx(1.4 * width, rel=0.01)
    page.click("#play")
    page.expect("#playhead").to_be_in_viewport()
    scroller.evaluate("(box) => box.scrollLeft = 2000")
    moved = page.get_attribute("#playhead", "style")
    page.expect("#playhead").not_to_have_attribute("style", moved)
    assert scroller.evaluate("(box) => box.scrollLeft") == 2000
    page.expect("#keys >> text=C6").to_be_in_viewport()


def test_bars_are_selected_and_locked_by_keys_and_tab_passes_them(page):
    page.get_by_label("Bar 0", exact=True).focus()
    for key in ("ArrowRight", "Enter", "Shift+ArrowRight", "l", "Tab"):
        page.keyboard.press(key)
    assert (page.work()["selection"], page.work()["locked_bars"]) == ([4, 12], [[8, 12]])
    page.expect("#editor").to_be_focused()


@pytest.mark.parametrize("meter", ["2/4", "3/4", "6/8"])
def test_a_tune_in_a_usual_meter_has_another_to_blend_with(page, meter):
    page.paste(f"X:1\nM:{meter}\nL:1/8\nK:C\nCDEF GABc BAGF EDCC CDEF GFED")
    page.press("Blend", "tab")
    page.expect("#grid button").to_have_count(25)
    page.expect("#corner-b").to_contain_text("example")


def test_the_pad_drops_stale_replies_and_sends_no_queue(page):
    page.press("Blend", "tab")
    page.expect("#blended .caption").to_have_text("50% across, 50% down")
    held = page.hold("blend/at")
    for _ in range(5):
        page.page.press("#pad", "ArrowRight")
    page.select_option("#blend-concept", "rhythm")
    page.expect("#grid button").to_have_count(25)
    assert len(held) == 1
    held[0].continue_()
    page.until(lambda: len(held) == 2)
    assert held[1].request.post_data_json["at"] == [0.75, 0.5]
    page.expect("#blended .caption").to_have_text("50% across, 50% down")
    held[1].continue_()
    page.expect("#blended .caption").to_have_text("75% across, 50% down")


def test_chords_are_heard_suggested_and_typed(page):
    page.locator("#lane button", has_text="C").first.click()
    page.expect("#chord-place").to_contain_text("bar 2:")
    assert {pitch % 12 for pitch in page.pitches_heard(3)} <= {0, 4, 7}
    page.expect("#next .chip").to_have_count(6)
    chip = page.locator("#substitutes .chip button")
    name = chip.first.text_content()
    chip.nth(1).click()
    page.expect("#lane [aria-pressed=true]").to_have_text(name)
    page.type_chord(8, "C-7")
    page.expect("#lane [aria-pressed=true]").to_have_text("Cm7")


def test_a_song_is_made_of_kept_phrases_with_their_band_and_shows_its_motifs(page, tmp_path):
    page.bring("band.mid", band_song(8))
    page.select(1, 4)
    page.finish("keep")
    page.press("Song", "tab")
    page.fill("#form", "Verse Chorus")
    page.press("Add Verse")
    page.get_by_label("Chorus is").select_option("band, bars 1–4")
    page.finish("compose")
    assert page.locator("#sections span").all_text_contents() == ["Verse", "Chorus", "Verse"]
    page.expect("#facts").to_contain_text("20 bars")
    tracks = motivic.read(page.exported("MIDI", tmp_path)).accompaniment
    assert {track.name for track in tracks if track.notes[-1].start > 70} >= {"Low", "Kit"}
    page.finish("find-motifs")
    page.expect("#motifs button >> nth=0").to_contain_text("Motif 1")
    page.locator("#motifs button").last.click()
    page.expect("#scope").to_contain_text("Selected")


def test_notation_is_engraved(page):
    page.press("Notation", "radio")
    drawn = page.locator("#notation img").evaluate("(image) => decodeURIComponent(image.src)")
    assert drawn.count('class="note"') == len(LANTERNS.notes)


def test_exports_hold_the_melody_at_the_tempo_heard(page, tmp_path):
    page.fill("#tempo", "150")
    for name in ("MIDI", "MusicXML", "ABC"):
        path = page.exported(name, tmp_path)
        tune = motivic.read(path)
        assert (path.stem, notes(tune)) == ("Lanterns", notes(LANTERNS))
        assert tune.tempo == pytest.approx(150)
    with wave.open(str(page.exported("WAV", tmp_path))) as sound:
        assert 12 < sound.getnframes() / sound.getframerate() < 17


def test_a_card_is_exported_whole_or_in_part_and_dragged_out_as_midi(page, tmp_path):
    page.bring("band.mid", data := band_song(8))
    page.select(3, 4)
    page.finish("vary")
    wanted, original = notes(page.cards()[1]), motivic.formats.parse(data)
    whole = page.exported("MIDI", tmp_path, "Export vary 2")
    assert (whole.name, notes(motivic.read(whole))) == ("band (vary 2).mid", wanted)
    assert motivic.read(whole).accompaniment == original.accompaniment

    page.evaluate(
        "addEventListener('dragstart', (e) => dragged = e.dataTransfer.getData('DownloadURL'))"
    )
    page.locator("#results .frame").nth(1).drag_to(page.locator("h1"))
    kind, name, address = page.evaluate("dragged").split(":", 2)
    with page.expect_download() as download:
        page.evaluate(
            "(href) => Object.assign(document.createElement('a'), { href, download: '' }).click()",
            address,
        )
    assert (kind, name) == ("audio/midi", whole.name)
    assert download.value.path().read_bytes() == whole.read_bytes()

    page.press("Export vary 2")
    page.press("Only bars 3–4", "checkbox")
    page.keyboard.press("Escape")
    part = motivic.read(page.exported("MIDI", tmp_path, "Export vary 2"))
    assert notes(part) == [(pitch, on - 8, length) for pitch, on, length in wanted if 8 <= on < 16]
    assert notes(page.song()) == notes(original)


def test_users_text_stays_text(page):
    title = "<img src=x onerror=alert(1)>"
    page.paste(f"X:1\nT:{title}\nK:C\nCDEF GABc|\nw:<b>la</b>")
    page.click("#keep")
    page.press("Blend", "tab")
    page.expect("#corner-a").to_have_text(title)
    page.expect("#lyrics").to_have_text("<b>la</b>")
    expect(page.locator("#kept input").last).to_have_value(title)
    page.expect("img[src=x]").to_have_count(0)


def test_every_control_has_a_name_and_fits_a_small_laptop_in_both_themes(page):
    page.set_viewport_size({"width": 1024, "height": 600})
    page.finish("vary")
    page.click("#keep")
    backgrounds = set()
    for name in ("Write", "Chords", "Blend", "Song"):
        page.press(name, "tab")
        page.click("#theme")
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        for box in ("html", "main", "aside"):
            assert page.locator(box).evaluate("(box) => box.scrollWidth <= box.clientWidth")
        kinds = r"- (?:button|combobox|slider|\w+box|radio|spinbutton)\b(.*)"
        controls = re.findall(kinds, page.locator("body").aria_snapshot())
        assert len(controls) > 20
        assert [rest for rest in controls if not rest.startswith(' "')] == []
    assert len(backgrounds) == 2
    page.press("Blend", "tab")
    page.expect("#pad").to_be_in_viewport(ratio=1)
