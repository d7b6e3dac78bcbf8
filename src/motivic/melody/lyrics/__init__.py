"""Sets words to new notes: one note a syllable, with stresses on the beat and a breath a line."""
