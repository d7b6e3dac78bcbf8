"""From a file's parts to a melody in written time: choosing it, and finding its beats and keys."""
