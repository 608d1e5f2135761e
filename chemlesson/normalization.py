"""Normalization of the text that a student types as an answer or into a slider's readout."""

from unicodedata import normalize


def normalize_text(text: str) -> str:
    """Return `text` stripped, with full-width characters and the minus sign converted to ASCII."""
    return normalize("NFKC", text).replace("−", "-").strip()
