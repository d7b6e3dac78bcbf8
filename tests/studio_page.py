"""Works the studio's page as a user does. Anything else goes to Playwright's page."""

from pathlib import Path

from playwright.sync_api import expect

import motivic

TESTS = Path(__file__).parent
LANTERNS = motivic.read(TESTS.parent / "examples/lanterns.abc")
#: A keyboard and an output in place of Web MIDI's, and a record of every pitched sound's start.
DEVICES = """
window.keyboard = {}; window.midiSent = []; window.sounded = [];
const port = { name: "My DAW", send: (message, at) => midiSent.push([...message, at]) };
window.access = { inputs: new Map([["in", keyboard]]), outputs: new Map([["out", port]]) };
navigator.requestMIDIAccess = async () => access;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (when) {
  const pitch = Math.round(69 + 12 * Math.log2(this.frequency.value / 440));
  if (this.type === "custom") sounded.push([pitch, when]);
  start.call(this, when);
};
"""


def notes(tune, start=0, end=10**6):
    """The pitch, start and length of the notes of a tune, a track or their JSON."""
    found = tune["notes"] if isinstance(tune, dict) else tune.notes
    return [(p, float(on), float(length)) for p, on, length, _ in found if start <= on < end]


def chords(tune):
    if isinstance(tune, dict):
        return [(chord["start"], chord["name"]) for chord in tune["chords"]]
    return [(float(chord.start), str(chord)) for chord in tune.chords]


class StudioPage:
    """A tab. Each `with` loads the page afresh in it, which is quicker than a new tab."""

    def __init__(self, browser, studio):
        self.page, self.studio = browser.new_page(), studio
        self.on("console", lambda said: said.type == "error" and self.errors.append(said.text))
        self.on("pageerror", lambda error: self.errors.append(error.stack))
        self.on("request", lambda request: self.asked.append(request.url))
        self.on("dialog", lambda dialog: dialog.accept())
        self.add_init_script(DEVICES)
        self.add_init_script("if (location.search) sessionStorage.clear()")  # but not at a reload

    def __getattr__(self, name):
        return getattr(self.page, name)

    def __enter__(self):
        #: Chromium logs each refused request itself. A test that expects some says so here.
        self.refusals = False
        self.errors, self.asked = [], []
        self.set_viewport_size({"width": 1280, "height": 800})
        self.goto(self.studio.url)
        self.wait_for_selector("html[data-ready]")
        return self

    def __exit__(self, *_):
        try:
            expect(self.locator("#saved")).not_to_have_text("Saving…")
        finally:
            self.unroute_all(behavior="ignoreErrors")
        errors = [each for each in self.errors if not (self.refusals and "Failed to load" in each)]
        assert not errors, errors
        outside = [u for u in self.asked if not u.startswith((self.studio.base, "data:", "blob:"))]
        assert not outside, outside

    def work(self):
        script = "import('/state/store.js').then((store) => JSON.stringify(store.work()))"
        return self.evaluate(f"{script}.then(JSON.parse)")

    def song(self):
        return self.work()["source"]

    def cards(self):
        return self.work()["results"][0]["cards"]

    def press(self, name, role="button"):
        self.get_by_role(role, name=name, exact=True).first.click()

    def finish(self, id):
        self.click(f"#{id}")
        self.wait_for_selector(f"#{id}:not([aria-busy])", state="attached")

    def expect(self, selector):
        return expect(self.locator(selector))

    def until(self, condition):
        for _ in range(1000):
            if found := condition():
                return found
            self.wait_for_timeout(30)
        raise AssertionError("it never happened")

    def reload(self, *, once_saved=True):
        if once_saved:
            self.expect("#saved").not_to_have_text("Saving…")
        self.page.reload()
        self.wait_for_selector("html[data-ready]")

    def hold(self, route):
        """Stops requests to a route, and gives the list that they wait in."""
        held = []
        self.route(f"**/api/{route}?*", lambda request: held.append(request))
        return held

    def drop(self, name, data):
        script = """([name, bytes]) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
          dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }"""
        self.evaluate(script, [name, list(data)])

    def bring(self, name, data):
        self.drop(name, data)
        self.expect("#bringing").to_be_hidden()

    def paste(self, abc):
        self.click("#bring")
        self.fill("#abc", abc)
        self.finish("read-abc")
        self.expect("#bringing").to_be_hidden()

    def blank(self):
        self.click("#bring")
        self.finish("blank")

    def point(self, time, pitch):
        """Where a time and a pitch are on the screen."""
        script = """async ([time, pitch]) => {
          const { xOf, yOf } = await import("/stage/view.js");
          const { left, top } = document.getElementById("editor").getBoundingClientRect();
          return [left + xOf(time), top + yOf(pitch - 0.5)];
        }"""
        return self.evaluate(script, [time, pitch])

    def drag(self, *places):
        for index, place in enumerate(places):
            self.mouse.move(*self.point(*place))
            index or self.mouse.down()
        self.mouse.up()

    def select(self, first, last):
        """Drags across the numbers of some bars."""
        self.get_by_label(f"Bar {first}", exact=True).first.hover()
        self.mouse.down()
        self.get_by_label(f"Bar {last}", exact=True).first.hover()
        self.mouse.up()

    def keys(self, *keys):
        self.focus("#editor")
        for key in keys:
            self.keyboard.press(key)

    def type_chord(self, time, name, key="Enter"):
        self.evaluate("document.querySelector('main').scrollTop = 0")
        lane = self.locator("#lane").bounding_box()
        self.mouse.click(self.point(time, 60)[0] + 4, lane["y"] + 12)
        self.keyboard.insert_text(name)
        key and self.keyboard.press(key)

    def chord_at(self, time):
        return dict(chords(self.song())).get(time)

    def forget_sounds(self):
        self.evaluate("sounded.length = 0")

    def heard(self, count):
        """The first notes that were handed to the audio clock: pitch and seconds."""
        self.until(lambda: self.evaluate("sounded.length") >= count)
        return self.evaluate("sounded")[:count]

    def pitches_heard(self, count):
        return [pitch for pitch, _ in self.heard(count)]

    def exported(self, name, folder, button="Export"):
        self.press(button)
        with self.expect_download() as download:
            self.press(name)
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path
