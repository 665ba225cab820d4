"""What users would run without this package, on the same weights and inputs."""

import random
from collections import defaultdict
from functools import partial
from itertools import chain

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from spacy_genexpan.decoding.trie import Trie
from spacy_genexpan.expander.candidates import BLANK, list_items
from spacy_genexpan.expander.paper import fuse
from spacy_genexpan.expander.styles import PLAIN
from spacy_genexpan.typer.network import Candidates
from spacy_genexpan.typer.training import merged

BEAMS = 24


def padded(sequences, device, value=0):
    ids = pad_sequence([torch.tensor(s) for s in sequences], True, value).to(device)
    return ids, torch.arange(ids.shape[1], device=device) < torch.tensor(
        [*map(len, sequences)], device=device
    )[:, None]


def trie_callback(trie: Trie, skip: int, end: int):
    def allowed(_, ids):
        node = 0
        for token in ids[skip:].tolist():
            start, stop = trie.first_child[node : node + 2]
            node = start + np.searchsorted(trie.token[start:stop], token)
            if node == stop or trie.token[node] != token:
                return [end]
        return trie.token[trie.first_child[node] : trie.first_child[node + 1]].tolist() or [end]

    return allowed


class TyperPeer:
    """Its beams are filtered to the labels and go through our calibration."""

    def __init__(self, typer):
        self.typer, self.model = typer, merged(typer.network).eval()
        self.sequences = typer.network.sequences(typer.names)
        self.label = {tuple(ids[:-1]): index for index, ids in enumerate(self.sequences)}
        self.longest = max(map(len, self.sequences))

    def __call__(self, mentions):
        typer, shape = self.typer, (len(mentions), BEAMS)
        label, score = np.full(shape, -1), np.full(shape, -np.inf)
        for row, beams in enumerate(self.decode(typer.network.inputs(mentions))):
            found = {self.label[ids]: s for ids, s in beams[::-1] if ids in self.label}
            best = sorted(found, key=found.get, reverse=True)
            label[row, : len(best)], score[row, : len(best)] = best, [found[i] for i in best]
        return typer.chosen(Candidates(mentions, typer.names, label, score))


class CTranslate2(TyperPeer):
    def __init__(self, typer, folder):
        import ctranslate2

        super().__init__(typer)
        self.tokenizer = typer.network.weights.tokens.tokenizer
        converter = ctranslate2.converters.TransformersConverter(typer.network.weights.name)
        converter.load_model = lambda *_, **__: self.model
        converter.load_tokenizer = lambda *_, **__: self.tokenizer
        converter.convert(folder, quantization="int8", force=True)
        self.model = ctranslate2.Translator(
            folder, compute_type="int8", intra_threads=torch.get_num_threads()
        )

    def decode(self, inputs):
        results = self.model.translate_batch(
            [self.tokenizer.convert_ids_to_tokens(ids) for ids in inputs],
            max_batch_size=16,
            beam_size=BEAMS,
            num_hypotheses=BEAMS,
            length_penalty=0,
            max_decoding_length=self.longest,
            return_scores=True,
        )
        ids = self.tokenizer.convert_tokens_to_ids
        return [
            [(tuple(ids(h)), s) for h, s in zip(r.hypotheses, r.scores, strict=True)]
            for r in results
        ]


class Generate(TyperPeer):
    """The CASENT authors' way: float32 `generate` with a trie callback."""

    @torch.inference_mode()
    def decode(self, inputs):
        device, results = self.typer.network.t5.device, []
        model, allowed = self.model.to(device), trie_callback(Trie.build([self.sequences]), 1, 1)
        for at in range(0, len(inputs), 4):
            ids, mask = padded(inputs[at : at + 4], device)
            out = model.generate(
                ids,
                attention_mask=mask,
                num_beams=BEAMS,
                num_return_sequences=BEAMS,
                length_penalty=0.0,
                max_new_tokens=self.longest,
                prefix_allowed_tokens_fn=allowed,
                return_dict_in_generate=True,
                output_scores=True,
            )
            names = [tuple(token for token in row if token > 1) for row in out.sequences.tolist()]
            beams = list(zip(names, out.sequences_scores.tolist(), strict=True))
            results += [beams[i : i + BEAMS] for i in range(0, len(beams), BEAMS)]
        return results


def stock_training(network, batches):
    """One input and output pair a type, through the float32 model with the same adapter."""
    device = network.hardware.present_device()
    model = network.model().to(device).train()
    weights = [
        p for name, p in model.named_parameters() if p.requires_grad_("lora_" in name).requires_grad
    ]
    optimizer = torch.optim.AdamW(weights)

    def run():
        for batch in batches:
            inputs = network.inputs([item.mention for item in batch for _ in item.types])
            labels, _ = padded(
                network.sequences([n for item in batch for n in item.types]), device, -100
            )
            model(*padded(inputs, device), labels=labels).loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    return run


class PaperOnGenerate:
    """GenExpan on float32 `generate`: 10 rounds of 30 beams, and padded batches for ranking.

    The blank prompt corrects only the first token, which spares this peer a second decoder.
    """

    def __init__(self, expander):
        self.expander, self.lm = expander, expander.model
        self.device = self.lm.network.device
        self.model = self.lm.weights.model().to(self.device, torch.float32)

    def generate(self, prompt, **options):
        ids, mask = padded([prompt], self.device)
        return self.model.generate(ids, attention_mask=mask, pad_token_id=0, **options)[
            :, len(prompt) :
        ].tolist()

    @torch.inference_mode()
    def __call__(self, seeds):
        lm, vocabulary, rng = self.lm, self.expander.vocabulary, random.Random(0)
        (prompt,) = lm.prompts([f"{PLAIN.named}{', '.join(seeds[:-1])} and {seeds[-1]} are"])
        written = self.generate(prompt, max_new_tokens=7, eos_token_id=lm.encode(["."])[0])
        class_name = lm.weights.tokens.decode(written)[0].strip(" .")
        blank = self.model(padded(lm.prompts([BLANK]), self.device)[0]).logits[0, -1].log_softmax(0)
        members, totals, (comma,) = list(seeds), defaultdict(float), lm.encode([","])[0]

        def correct(start, ids, scores):
            return scores - 0.5 * blank * (ids.shape[1] == start)

        for _ in range(10):
            prompt = list(chain(*list_items(lm, class_name, rng.sample(members, len(members)))))
            beams = self.generate(
                prompt,
                num_beams=30,
                num_return_sequences=30,
                length_penalty=0.0,
                max_new_tokens=12,
                eos_token_id=comma,
                prefix_allowed_tokens_fn=trie_callback(vocabulary.trie, len(prompt), comma),
                logits_processor=[partial(correct, len(prompt))],
            )
            names = [text.split(",")[0].strip() for text in lm.weights.tokens.decode(beams)]
            for rank, name in enumerate((n for n in dict.fromkeys(names) if n not in seeds), 1):
                totals[name] += 1 / rank
            members += [
                n for n in sorted(totals, key=totals.get, reverse=True) if n not in members
            ][:5]
        names = list(totals)
        to_seeds = np.mean([self.reverse(names, f", {seed}") for seed in seeds[:3]], axis=0)
        scores = (to_seeds, self.reverse(names, f" is one of {class_name}"))
        ranks = [1 / (1 + np.argsort(np.argsort(-score))) for score in scores]
        return [
            names[i] for i in np.argsort(-fuse(np.column_stack([[*totals.values()], *ranks]), 0.9))
        ]

    def reverse(self, names, ending):
        (tail,), scores = self.lm.encode([ending]), []
        for at in range(0, len(names), 32):
            heads = self.lm.prompts(names[at : at + 32])
            ids, mask = padded([head + tail for head in heads], self.device)
            logprobs = self.model(ids, attention_mask=mask).logits.log_softmax(-1)
            for row, head in zip(logprobs, heads, strict=True):
                scores.append(row[len(head) - 1 :][range(len(tail)), tail].mean().item())
        return np.array(scores)
