"""Limits that the file readers and the models share."""

MAX_NAME_LENGTH = 200


def checked_name(name: str) -> str:
    if not isinstance(name, str) or not name.strip() or len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"A name is text of 1 to {MAX_NAME_LENGTH} characters; got {name!r:.60}.")
    return name
