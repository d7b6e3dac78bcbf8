"""Trains the melody VAEs that `motivic.melody` runs. Start reading at `train.py`."""
