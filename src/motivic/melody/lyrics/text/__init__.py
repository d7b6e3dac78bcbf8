"""From typed words to syllables and their stresses."""
