"""Editing a MusicXML file so that it holds a changed tune. `tune.edited` is the entry.

The file's text is patched, and never written again from its tree, so that all else in it stays
byte for byte. `patch` changes the text. `score`, `line` and `heads` find things in it. `melody`
plans the new notes, with `notes` and `lyrics`, and `splice` writes them. `marks`, `structure`,
`styles` and `transpose` each make one other kind of change.
"""
