"""How alike passages are: distances, search in a folder, and the motifs of a piece."""
