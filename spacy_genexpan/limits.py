"""Limits that the file readers and the models share."""

MAX_NAME_LENGTH = 200
