"""The colours of Motivic's own pictures."""

#: After Okabe and Ito, so that they stay apart for colour-blind readers. The last two are greys.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b97d00", "#3d95c8", "#555555", "#000000")
