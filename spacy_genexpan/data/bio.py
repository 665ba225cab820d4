"""Token-a-line NER files: BIO, IOB1, BILOU or IOBES tags, in the first or the last column."""

import re
from collections.abc import Iterator
from pathlib import Path

from .lines import place, read_lines
from .mentions import Mention, Passage, char_offsets

_TAG = re.compile(r"O|[BIELSU]-\S.*")
_COMMENT = re.compile(r"#+\s|##")

_Token = tuple[int, str, str]  # line, word, tag


def read_bio_passages(path: Path | str) -> Iterator[Passage]:
    """Yield one passage a sentence. A blank line or `-DOCSTART-` ends a sentence."""
    word_column, tag_column = (-1, 0) if _tag_comes_first(path) else (0, -1)
    sentence: list[_Token] = []
    for number, line in read_lines(path):
        cells = _cells(line)
        if not cells or "-DOCSTART-" in cells:
            if sentence:
                yield _passage(sentence)
            sentence = []
        elif len(cells) > 1 and _TAG.fullmatch(cells[tag_column]):
            sentence.append((number, cells[word_column], cells[tag_column]))
        elif sentence or "\t" in line.strip() or not _COMMENT.match(line):
            raise ValueError(
                f"{place(path, number)}: expected a token and a tag such as O or B-PER, with a tab "
                f"or a space between them, found {line!r:.80}. Correct or remove the line."
            )
    if sentence:
        yield _passage(sentence)


def _cells(line: str) -> list[str]:
    line = line.strip()
    return [cell.strip() for cell in line.split("\t" if "\t" in line else None)]


def _tag_comes_first(path: Path | str) -> bool:
    # Words such as "O" and "B-52" look like tags, so only a line with one candidate decides.
    for _, line in read_lines(path):
        if len(cells := _cells(line)) > 1:
            first, last = (bool(_TAG.fullmatch(cells[column])) for column in (0, -1))
            if first != last:
                return first
    return False


def _passage(sentence: list[_Token]) -> Passage:
    words = [word for _, word, _ in sentence]
    bounds: list[list[int]] = []
    unfinished = None
    for index, (_, _, tag) in enumerate(sentence):
        move, label = tag[0], tag[2:]
        if move in "IEL" and label == unfinished:
            bounds[-1][1] = index + 1
        elif move != "O":
            bounds.append([index, index + 1])
        unfinished = label if move in "BI" else None
    mentions = [
        Mention(*char_offsets(words, start, end), sentence[start][0], label=sentence[start][2][2:])
        for start, end in bounds
    ]
    return Passage(" ".join(words), mentions, sentence[0][0], words)
