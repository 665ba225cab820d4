"""CASENT on strings: mention windows, loss, prediction and the saved format."""
