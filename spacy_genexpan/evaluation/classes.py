"""Whether closed classes stop, and whether the context check tells senses apart."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from ..data.classes import KnownClass, read_classes, read_contexts, shared_vocabulary
from ..expander.names import spelling
from ..expander.sets import EntitySet, write_sets
from .metrics import mean_interval
from .tables import Table


def class_tables(nlp: Any, pipe: Any, classes_path: Path, contexts_path: Path) -> list[Table]:
    classes, rows = read_classes(classes_path), []
    for title, vocabulary in (("No vocabulary", None), ("Vocabulary", shared_vocabulary(classes))):
        pipe.set_vocabulary(vocabulary)
        right, found = np.array([_judge(pipe, closed) for closed in classes]).T
        means = [[float(values.mean()), *mean_interval(values)] for values in (right, found)]
        rows.append([title, len(classes), *means, int(((right >= 0.85) & (found >= 0.8)).sum())])
    columns = ["Names from", "Classes", "Right", "Found", "Classes with 85% right and 80% found"]
    return [Table("Closed classes", columns, rows), _context_table(nlp, pipe, contexts_path)]


def _judge(pipe: Any, closed: KnownClass) -> tuple[float, float]:
    """A member counts once, so a second spelling of it is wrong."""
    seeds, others = closed.split()
    member = {spelling(name): names[0] for names in others for name in names}
    returned = pipe.expand(seeds).entities
    hits = len({member.get(spelling(name)) for name in returned} - {None})
    return hits / max(len(returned), 1), hits / len(others)


def _context_table(nlp: Any, pipe: Any, path: Path) -> Table:
    """Each set is imported without its class name, so the model names it as it would a user's."""
    contexts, marked = read_contexts(path), []
    with tempfile.TemporaryDirectory() as folder:
        for context in contexts:
            file = Path(folder, "set.jsonl")
            write_sets(file, {"SET": EntitySet("", context.seeds, {context.name: 1.0})})
            pipe.import_sets(file)
            doc = nlp("".join(context.parts))
            spans = doc.spans[pipe.spans_key]
            marked.append(any(span.start_char == len(context.parts[0]) for span in spans))
    member, found = np.array([context.member for context in contexts]), np.array(marked)
    row = [len(contexts), float(found[member].mean()), float(1 - found[~member].mean())]
    return Table("Ambiguous names", ["Sentences", "Members marked", "Other senses left"], [row])
