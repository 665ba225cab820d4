"""One decoder for both papers. It works on strings and tensors and imports no spaCy."""
