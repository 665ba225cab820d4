"""An NER for BC5CDR from five seeds a label and the unlabelled train text.

    python benchmarks/bootstrap.py [assets/bc5cdr]

The seeds are each label's five commonest mentions in train. Each method's cutoffs are tuned on dev.
"""

import sys
from collections import Counter
from pathlib import Path

import spacy
import torch
import transformers
from spacy.tokens import Doc

from spacy_genexpan.data.typed import read_typed
from spacy_genexpan.expander.sets import EntitySet, FixedSets
from spacy_genexpan.pipeline.marking import Marker

N = 1500
SIZES = (50, 100, 200, 300, 400, 600, 800, 1000, 1250, N)
NEIGHBOURS = "sentence-transformers/all-mpnet-base-v2"


def bare(docs):
    return [Doc(doc.vocab, [token.text for token in doc]) for doc in docs]


def keyed(groups):
    return {
        (i, span.start, span.end, span.label_) for i, spans in enumerate(groups) for span in spans
    }


def scores(found, gold):
    hits = len(found & gold)
    return hits / max(len(found), 1), hits / len(gold), 2 * hits / (len(found) + len(gold))


def matched(nlp, sets, docs):
    marker = Marker(nlp.vocab, nlp.tokenizer, sets)
    return keyed([match.span for match in marker(doc)] for doc in docs)


def tuned(nlp, sets, dev):
    """The sets, each cut in turn at the size with the best dev F1."""
    gold, sizes = keyed(doc.ents for doc in dev), dict.fromkeys(sets, SIZES[4])

    def cut(sizes):
        return {
            label: found.only(list(found.entities)[: sizes[label]]) for label, found in sets.items()
        }

    for label in sets:
        options = [sizes | {label: size} for size in SIZES]
        sizes = max(options, key=lambda option: scores(matched(nlp, cut(option), dev), gold)[2])
    print("Sizes", sizes, f"give dev F1 {scores(matched(nlp, cut(sizes), dev), gold)[2]:.3f}")
    return cut(sizes)


@torch.inference_mode()
def neighbours(names, seeds):
    tokenizer = transformers.AutoTokenizer.from_pretrained(NEIGHBOURS)
    model = transformers.AutoModel.from_pretrained(NEIGHBOURS)

    def embed(texts):
        batch = tokenizer(texts, padding=True, return_tensors="pt")
        summed = (model(**batch).last_hidden_state * batch.attention_mask[..., None]).sum(1)
        return torch.nn.functional.normalize(summed)

    names = sorted(names, key=lambda name: len(tokenizer.tokenize(name)))
    vectors = torch.cat([embed(names[at : at + 256]) for at in range(0, len(names), 256)])
    sets = {}
    for label, own in seeds.items():
        best = (vectors @ embed(own).T).mean(1).topk(N + len(own))
        ranked = {names[i]: p for p, i in zip(best.values.tolist(), best.indices, strict=True)}
        sets[label] = EntitySet(label, own, {n: p for n, p in ranked.items() if n not in own})
    return FixedSets(sets).shared


def main(folder=Path("assets/bc5cdr")):
    nlp = spacy.blank("en")
    train, dev, test = (
        list(read_typed(Path(folder, f"{s}.conll"), nlp)) for s in ("train", "dev", "test")
    )
    counts = Counter((ent.label_, ent.text) for doc in train for ent in doc.ents if len(ent) == 1)
    seeds = {key: [n for (k, n), _ in counts.most_common() if k == key][:5] for key, _ in counts}
    print("Seeds", seeds, flush=True)
    pipe = nlp.add_pipe("set_expander")
    pipe.collect_vocabulary(bare(train))
    names = [name for name, _ in pipe.expander.vocabulary]
    for label, own in seeds.items():
        pipe.add_set(label, own, n=N, threshold=0.0)
    gold, ours = keyed(doc.ents for doc in test), tuned(nlp, pipe.sets, dev)
    for label, found in ours.items():
        pipe.add_set(label, found.seeds, n=N, threshold=min(found.entities.values()))
    results = {
        "Seeds alone": matched(nlp, {k: EntitySet(k, own, {}) for k, own in seeds.items()}, test),
        "Nearest neighbours": matched(nlp, tuned(nlp, neighbours(names, seeds), dev), test),
        "set_expander, no context check": matched(nlp, pipe.sets, test),
        "set_expander": keyed(doc.spans["set_expander"] for doc in nlp.pipe(bare(test))),
    }
    print(f"{len(names):,} names in the vocabulary. Test precision, recall and F1:")
    for method, found in results.items():
        print(f"{method:32}", *(f"{100 * score:5.1f}" for score in scores(found, gold)))


if __name__ == "__main__":
    main(*sys.argv[1:])
