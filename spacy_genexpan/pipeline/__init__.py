"""The two spaCy components: docs in, extensions out."""
