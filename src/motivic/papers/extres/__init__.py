"""The ExtRes paper's tables and figures, for any melody model."""
