"""The studio's work, and the file that keeps it. docs/files.md describes the format."""
