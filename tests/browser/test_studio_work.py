"""Work in the page is never lost or overwritten, and what is on show is what is used."""

import json

import pytest
from studio_client import band_song
from studio_page import LANTERNS, TESTS, StudioPage, chords, notes

import motivic

SONG = ("source", "tempo", "backing", "locked_notes", "locked_bars", "results")


def song_of(work):
    return {name: work[name] for name in SONG}


def compose_and_work_on(page):
    """Gives the song, which has a tempo of its own, cards of notes and cards of chords."""
    page.press("Song", "tab")
    page.fill("#form", "A A")
    page.finish("compose")
    page.fill("#tempo", "77")
    page.press("Write", "tab")
    page.select(1, 2)
    page.finish("vary")
    page.finish("harmonize")
    page.reload()
    return song_of(page.work())


def test_a_second_page_keeps_all_of_the_first_ones_work(page, browser, studio):
    with StudioPage(browser, studio) as second:
        second.refusals = True
        piece = compose_and_work_on(page)
        second.click("#keep")
        second.expect("#save-error").to_contain_text("Another page")
        assert json.loads(studio.project.read_bytes())["tempo"] == 77
        second.finish("overwrite")
        second.expect("#saved").to_have_text("Saved")
    second.close()
    page.reload()
    page.locator("#kept").get_by_text("Open").last.click()
    assert song_of(page.work()) == piece
    assert [each["verb"] for each in piece["results"]] == ["harmonize", "vary"]


def test_a_dropped_project_comes_whole_and_the_work_before_it_is_kept(page, tmp_path):
    page.bring("band.mid", band_song(4))
    page.finish("vary")
    page.reload()
    exported, path = song_of(page.work()), page.exported("Project file", tmp_path)
    page.press("Open Lanterns")
    piece = compose_and_work_on(page)
    page.bring(path.name, path.read_bytes())
    page.reload()
    assert song_of(page.work()) == exported
    assert piece in [*map(song_of, page.work()["kept"])]


def test_the_same_command_again_opens_the_work_as_it_was(page, studio):
    page.refusals = True

    def run_the_command():
        page.expect("#saved").not_to_have_text("Saving…")
        studio.stop()
        studio.start(TESTS / "cases/band.mid")
        page.reload()

    run_the_command()
    page.keys("ArrowRight", "ArrowUp", "l")
    page.fill("#tempo", "66")
    page.finish("vary")
    page.reload()
    before = page.work()
    run_the_command()
    assert page.work() == before
    page.expect("#results .card").to_have_count(len(before["results"][0]["cards"]))


@pytest.mark.parametrize("key", ["Space", "Tab", "reload"])
def test_what_is_typed_counts_without_enter(page, key):
    page.refusals = True  # A reload cuts requests off.

    def leave():
        page.reload(once_saved=False) if key == "reload" else page.keyboard.press(key)

    page.fill("#title", "Typed")
    leave()
    page.fill("#tempo", "88")
    leave()
    page.type_chord(4, "Bbmaj7", key=None)
    leave()
    page.until(lambda: page.chord_at(4) == "Bbmaj7")
    page.expect("#saved").to_have_text("Saved")
    saved = json.loads(page.studio.project.read_bytes())
    assert (saved["source"]["title"].strip(), saved["tempo"]) == ("Typed", 88)
    assert chords(saved["source"])[0] == (4, "Bbmaj7")


def test_an_older_card_leaves_later_locks_and_edits_alone(page):
    page.fill("#amount", "1")
    page.finish("vary")
    cards = [*map(notes, page.cards())]
    page.select(2, 2)
    page.press("Lock bar 2")
    page.keys("ArrowRight", "ArrowRight", "Shift+ArrowUp", "ArrowRight", "Delete")
    page.type_chord(4, "Em")
    page.until(lambda: page.chord_at(4) == "Em")
    page.fill("#title", "Mine")
    page.press("Write", "tab")
    edited = notes(page.song())
    for number in (8, 7):
        page.press(f"Use vary {number}")
        song = page.song()
        assert notes(song, 4, 6) + notes(song, 8, 12) == [(79, 4, 1.5), *notes(LANTERNS, 8, 12)]
        assert notes(song, 12) == [note for note in cards[number - 1] if note[1] >= 12]
        assert notes(song) != edited
        assert (song["title"], chords(song)[0]) == ("Mine", (4, "Em"))
        page.reload()


def test_cards_for_other_bars_and_older_chords_leave_a_used_card_alone(page):
    page.finish("harmonize")
    page.select(1, 2)
    page.finish("vary")
    page.select(5, 6)
    page.finish("fill")
    page.press("Use fill 1")
    filled = notes(page.song(), 19)
    page.press("Use vary 1")
    varied = notes(page.song())
    page.type_chord(8, "F#7")
    page.until(lambda: page.chord_at(8) == "F#7")
    page.press("Write", "tab")
    page.press("Use harmonize 2")
    assert (notes(page.song()), notes(page.song(), 19)) == (varied, filled)
    assert page.chord_at(8) == "F#7"


def test_adding_or_moving_a_note_replaces_no_other(page):
    page.paste("C2 D2 E2 z2 | G8 |\nw:one two three four")
    before = page.song()
    page.keys("ArrowRight", *["Alt+ArrowRight"] * 8, *["Alt+ArrowLeft"] * 8)
    page.drag((0.3, 60), (1.3, 60))
    page.drag((1.3, 60), (0.3, 60))
    assert page.song()["lyrics"] == before["lyrics"]
    assert notes(page.song()) == notes(before)
    page.keys("ArrowRight", "l", "ArrowLeft", "Shift+ArrowRight", "Enter")
    page.drag((0.3, 60), (1.3, 60))
    assert set(notes(page.song())) - {(64, 3, 1)} == set(notes(before))
    assert len(notes(page.song())) == 5


def test_kept_songs_differ_by_tempo_and_name_and_a_double_click_removes_one(page):
    for tempo in ("90", "90", "91", "92"):
        page.fill("#tempo", tempo)
        page.click("#keep")
    assert [each["name"] for each in page.work()["kept"]] == [
        "Lanterns",
        "Lanterns 2",
        "Lanterns 3",
    ]
    page.locator("#kept input").last.fill("Chorus")
    page.get_by_label("Remove Lanterns", exact=True).dblclick()
    page.reload()
    assert [(k["name"], k["tempo"]) for k in page.work()["kept"]] == [
        ("Lanterns 2", 91),
        ("Chorus", 92),
    ]


def test_two_quick_chords_both_count_with_a_slow_server(page):
    held = page.hold("chords/typed")
    page.type_chord(4, "Am")
    page.type_chord(16, "B7")
    for count in (1, 2):
        page.until(lambda count=count: len(held) == count)
        held[-1].continue_()
    page.until(lambda: (page.chord_at(4), page.chord_at(16)) == ("Am", "B7"))


def test_a_bands_song_moves_to_another_key_with_its_band(page, tmp_path):
    page.bring("band.mid", data := band_song(4))
    page.click("#correct")
    page.select_option("#key", "D major")
    page.finish("transpose")
    page.press("Close")
    page.finish("vary")
    page.press("Use vary 1")
    tune, moved = (
        motivic.read(page.exported("MIDI", tmp_path)),
        motivic.formats.parse(data).transposed(2),
    )
    assert [*map(notes, tune.accompaniment)] == [*map(notes, moved.accompaniment)]
    assert notes(tune) == notes(page.song()) != notes(moved)
    assert tune.key == moved.key


def test_clicks_at_one_height_draw_one_pitch(page):
    page.blank()
    for point in [page.point(beat + 0.1, 62) for beat in (0, 4, 8, 17)]:
        page.mouse.click(*point)
    assert notes(page.song()) == [(62, 0, 1), (62, 4, 1), (62, 8, 1), (62, 17, 1)]


def test_menus_name_songs_and_not_copies(page):
    page.click("#keep")
    page.press("Song", "tab")
    page.fill("#form", "A B")
    page.get_by_label("B is").focus()
    for key in ("ArrowUp", "ArrowUp", "ArrowDown", "ArrowUp"):
        page.keyboard.press(key)
    page.get_by_label("A is").select_option("Lanterns")
    page.press("Blend", "tab")
    page.select_option("#blend-a", "Lanterns")
    page.select_option("#blend-b", "The song above")
    page.keys("ArrowRight", "ArrowRight", "ArrowUp")
    with page.expect_request("**/api/blend/at?*") as blend:
        page.reload()
    edited = notes(page.song())
    assert [notes(blend.value.post_data_json[end]) for end in "ab"] == [notes(LANTERNS), edited]
    page.press("Song", "tab")
    for _ in range(2):  # The second time, the song that was above is in Kept.
        with page.expect_request("**/api/compose?*") as compose:
            page.finish("compose")
        assert [*map(notes, compose.value.post_data_json["motifs"].values())] == [
            notes(LANTERNS),
            edited,
        ]


def test_chord_names_are_never_cut_or_covered(page):
    page.paste('"Bbmaj7"B4 "Gm7"G4 |' * 16)
    for _ in range(2):
        labels = page.locator("#lane button:is(.row-0, .row-1)").evaluate_all(
            """(all) => all.map((b) =>
              [b.textContent, b.offsetTop, b.offsetLeft, b.scrollWidth, b.offsetWidth])"""
        )
        assert {label[0] for label in labels} <= {"B♭maj7", "Gm7"}
        assert all(needs <= has for *_, needs, has in labels)
        for index, (_, top, left, _, width) in enumerate(labels):
            assert all(
                other[2] >= left + width - 1 for other in labels[index + 1 :] if other[1] == top
            )
        assert len(labels) == 32 or page.locator("#lane .row-none").count()
        for _ in range(3):
            page.click("#zoom-out")


def test_an_export_has_the_chords_on_show(page, tmp_path):
    page.keys(*["ArrowRight"] * len(LANTERNS.notes), *["Delete"] * len(notes(LANTERNS, 28)))
    assert notes(page.song()) == notes(LANTERNS, 0, 28)
    shown = page.locator("#lane button:not(.add)").all_text_contents()
    page.expect("#facts").to_contain_text("8 bars")
    for name in ("ABC", "MusicXML"):
        assert [*map(str, motivic.read(page.exported(name, tmp_path)).chords)] == shown
    tracks = motivic.read(page.exported("MIDI", tmp_path)).accompaniment
    assert sorted({n.start for track in tracks for n in track.notes}) == [
        c.start for c in LANTERNS.chords
    ]
    page.select(7, 8)
    page.press("Erase")
    page.expect("#facts").to_contain_text("6 bars")
    exported = motivic.read(page.exported("ABC", tmp_path))
    assert chords(exported) == [chord for chord in chords(LANTERNS) if chord[0] < 28]


def test_a_chord_is_placed_from_the_map_and_in_mid_bar(page):
    page.select(4, 4)
    page.press("Chords", "tab")
    page.locator("#map").get_by_text("E7", exact=True).click()
    assert {pitch % 12 for pitch in page.pitches_heard(4)} <= {4, 8, 11, 2}
    page.type_chord(18, "A7")
    page.expect("#chord-place").to_contain_text("bar 4, beat 3")
    page.until(lambda: [page.chord_at(time) for time in (16, 18, 20)] == ["E7", "A7", "G"])


def test_undo_takes_back_the_lock_and_not_the_menus(page):
    page.select(3, 3)
    page.press("Lock bar 3")
    menus = {"#way": "keep contour", "#backing": "none", "#ending": "open"}
    for menu, value in menus.items():
        page.select_option(menu, value)
    page.click("#undo")
    assert page.work()["locked_bars"] == []
    assert {menu: page.input_value(menu) for menu in menus} == menus


def test_cards_of_a_long_song_show_the_selected_bars_and_their_share(page):
    page.bring("long.mid", band_song(100))
    before = notes(page.song())
    page.select(9, 12)
    page.finish("vary")
    captions = page.locator("#results .caption").all_text_contents()
    for number, (card, caption) in enumerate(zip(page.cards(), captions, strict=True), 1):
        new = set(notes(card)) - set(before)
        assert caption == f"{number} · {-(-100 * len(new) // 16)}% new"
    assert page.locator("#results .roll").first.get_attribute("viewBox").startswith("32 0 16 ")
    pictures = page.locator("#results .new").evaluate_all("(all) => all.map((p) => p.outerHTML)")
    assert len(set(pictures)) == len(captions)


def test_export_after_compose_gives_the_piece(page, tmp_path):
    page.press("Song", "tab")
    page.fill("#form", "A A A")
    page.finish("compose")
    assert len(motivic.read(page.exported("MIDI", tmp_path)).bars) == 25


def test_errors_are_words_beside_their_cause_and_go_with_it(page):
    page.refusals, before = True, page.song()
    page.drop("song.mid", b"MThd\0\0")
    page.expect("#file-error").to_contain_text("MIDI")
    page.press("Close")
    page.type_chord(4, "C", key=None)
    page.until(lambda: page.chord_at(4) == "C")
    page.keyboard.type("q7\n")
    page.expect("#stage-error").to_contain_text("Cq7")
    page.press("Song", "tab")
    page.fill("#form", "A ? B")
    page.finish("compose")
    page.expect("#song-error").to_contain_text("?")
    page.fill("#form", "A B")
    page.press("Write", "tab")
    page.press("Lock all")
    page.finish("vary")
    page.expect("#write-error").to_contain_text("locked")
    page.press("Unlock all")
    assert "".join(page.locator(".error").all_text_contents()) == ""
    assert page.song() == before


def test_a_lost_reply_is_not_blamed_on_another_page(page):
    page.refusals = True
    page.route("**/api/project?*", lambda route: (route.fetch(), route.abort()), times=1)
    page.fill("#title", "First")
    page.expect("#save-error").to_contain_text("isn’t answering")
    page.fill("#title", "Second")
    page.expect("#saved").to_have_text("Saved")
    page.expect("#save-error").to_be_empty()
    assert json.loads(page.studio.project.read_bytes())["source"]["title"] == "Second"


def test_work_is_saved_once_its_folder_is_back(page, studio):
    page.refusals, folder = True, studio.project.parent
    away = folder.rename(folder.with_name("away"))
    try:
        page.click("#keep")
        page.expect("#saved").to_have_text("Not saved")
        page.expect("#save-error").to_contain_text("folder")
    finally:
        away.rename(folder)
    page.expect("#saved").to_have_text("Saved")
    assert len(json.loads(studio.project.read_bytes())["kept"]) == 1


def test_without_the_token_the_page_shows_no_work(page, studio):
    page.refusals = True
    assert studio.token not in page.url
    page.evaluate("localStorage.removeItem('token')")
    page.page.reload()
    page.expect("#save-error").to_contain_text("token")
    page.expect("#stage").to_be_hidden()


def test_answers_about_a_song_that_has_gone_are_dropped(page):
    held = page.hold("results")
    page.click("#vary")
    page.paste("C2 E2 G4 |")
    held[0].continue_()
    page.expect("#vary").not_to_have_attribute("aria-busy", "true")
    assert page.work()["results"] == []


def test_a_moved_triplet_keeps_its_lock_through_a_reload(page):
    page.paste("(3CDE z6 | G8 |")
    page.keys(*["ArrowRight"] * 3, "l", *["Alt+ArrowRight"] * 7)
    before = page.work()
    page.reload()
    assert page.work() == before
    page.expect("#notes .locked").to_have_count(1)
