"""Write the frequent common nouns that fill the bundled models' label sets.

    python scripts/make_nouns.py /usr/share/wordnet corpora/nouns.txt

Needs `wordfreq` and a WordNet 3.0 database folder (Debian: wordnet-base).
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

from wordfreq import zipf_frequency

COUNT = 10_000
OFFENSIVE = re.compile(r"slur|offensive|derogatory|disparag|obscene|vulgar|pejorative", re.I)
#: slurs and insults that WordNet does not mark
UNMARKED = "bitch hag heathen homo hooker idiot lunatic midget redneck sissy slut tramp"


def synsets(folder: Path, part: str) -> dict[str, tuple[list[str], list[str], str]]:
    """Each synset's words, usage domains and gloss, by offset."""
    found = {}
    for line in (folder / f"data.{part}").read_text().splitlines():
        if not line.startswith(" "):
            fields, gloss = line.split("|", 1)
            cells = fields.split()
            words = cells[4 : 4 + 2 * int(cells[3], 16) : 2]
            found[cells[0]] = words, re.findall(r";u (\d{8}) n", fields), gloss
    return found


def main(folder: Path, output: Path) -> None:
    nouns = synsets(folder, "noun")
    senses, offensive = defaultdict(int), set(UNMARKED.split())
    for words, domains, gloss in nouns.values():
        usage = " ".join([gloss.split(";")[0], *(" ".join(nouns[d][0]) for d in domains)])
        if OFFENSIVE.search(usage) or "obscenity" in usage:
            offensive.update(word.lower() for word in words)
        for word in words:
            senses[word.lower()] += 1 if word.islower() else -1
    others = defaultdict(int)
    for part in ("verb", "adj", "adv"):
        for words, _, _ in synsets(folder, part).values():
            for word in words:
                others[word.split("(")[0]] += 1
    common = [
        word
        for word, count in senses.items()
        if word.isalpha() and len(word) > 2 and word not in offensive and count > others[word] / 2
    ]
    common.sort(key=lambda word: (-zipf_frequency(word, "en"), word))
    output.write_text("".join(f"{word}\n" for word in sorted(common[:COUNT])))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
