"""Editing a MusicXML file so that it holds a changed tune. `tune.edited` is the entry.

The file's text is patched, and never written again from its tree, so that all else in it stays
byte for byte. `score` finds things in the file and `patch` changes its text. `melody`, `marks`,
`structure` and `transpose` each make one kind of change.
"""
