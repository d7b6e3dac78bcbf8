"""The studio's work, and the file that keeps it. docs/http.md describes the format."""
