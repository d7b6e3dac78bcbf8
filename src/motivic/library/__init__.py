"""Users' folders of ordinary files: finding them, reading them on all cores, and only once."""
