"""The steps of `ornament`: where notes can be added, and the figures that add them."""
