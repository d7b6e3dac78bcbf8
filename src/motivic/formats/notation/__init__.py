"""What ABC and MusicXML have in common.

Reading: a format's reader fills `measures`, `repeats` puts them in playing order, and `assemble`
turns that into a score. Writing: `layout` sets a tune in bars of written notes, with the help of
`rhythm`, `spelling` and `dynamics`, and a format's writer prints them. To edit the file that a tune
came from, a writer asks `edits` what has changed in each written measure.
"""
