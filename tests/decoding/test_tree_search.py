import random

import numpy as np
import pytest
import tiny
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_genexpan.decoding import int8
from spacy_genexpan.decoding.causal import CausalLM
from spacy_genexpan.decoding.search import search
from spacy_genexpan.decoding.t5 import T5
from spacy_genexpan.decoding.trie import Trie

CPU = torch.device("cpu")
CONTEXTS = [[7, 8, 9, 10, 11], [7, 8, 30], [40] * 25]


class Family:
    """One model, scored both through the tree and through transformers."""

    def __init__(self, name, precision="float32"):
        self.model, _ = tiny.build(name)
        self.is_t5 = name.endswith("t5")
        self.fast = (T5 if self.is_t5 else CausalLM)(self.model, device=CPU, precision=precision)

    def start(self, contexts):
        if self.is_t5:
            return self.fast.tree(contexts), [[0]] * len(contexts), list(range(len(contexts)))
        return self.fast.tree(), contexts, [0] * len(contexts)

    def scores(self, contexts, entries):
        tree, prefixes, rows = self.start(contexts)
        pairs = [(prefix, entry) for prefix in prefixes for entry in entries]
        return tree.score(pairs, np.repeat(rows, len(entries)).tolist()).view(len(contexts), -1)

    def search(self, contexts, trie, **options):
        tree, prefixes, rows = self.start(contexts)
        return search(tree, tree.tips(prefixes, rows), trie, **options)

    def plain(self, context, entry):
        if self.is_t5:
            logits = self.model(torch.tensor([context]), labels=torch.tensor([entry])).logits[0]
        else:
            logits = self.model(torch.tensor([context + entry])).logits[0, len(context) - 1 : -1]
        return logits.log_softmax(-1)[range(len(entry)), entry].sum()


@pytest.fixture(scope="module", params=[*tiny.FAMILIES, "qwen2"])
def family(request):
    return Family(request.param)


def entries(seed, count):
    rng = random.Random(seed)
    found = {tuple(rng.choices(range(6, 14), k=rng.randint(1, 5))) for _ in range(count)}
    return [list(entry) for entry in sorted(found)]


@torch.inference_mode()
def test_tree_scores_match_plain_forward_passes(family):
    some = entries(0, 25)
    expected = torch.tensor([[family.plain(c, entry) for entry in some] for c in CONTEXTS])
    torch.testing.assert_close(family.scores(CONTEXTS, some), expected, atol=1e-3, rtol=0)


@settings(max_examples=5, derandomize=True, deadline=None)
@given(seed=st.integers(0, 999), k=st.integers(1, 40), floor=st.sampled_from([-np.inf, -14]))
def test_search_returns_what_scoring_every_entry_returns(family, seed, k, floor):
    some = entries(seed, 400)
    trie = Trie.build([some])
    with torch.inference_mode():
        scores = family.scores(CONTEXTS, some).numpy()
        hits = family.search(CONTEXTS, trie, k=k, floor=floor)
    for row, all_scores in enumerate(scores):
        best = [i for i in np.argsort(-all_scores)[:k] if all_scores[i] >= floor]
        assert trie.entries_at(hits.node[hits.row == row])[1].tolist() == best
        np.testing.assert_allclose(hits.score[hits.row == row], all_scores[best], atol=1e-3)


@torch.inference_mode()
def test_a_wide_beam_finds_the_best_scores_per_token(family):
    some = entries(1, 60)
    expected = family.scores(CONTEXTS[:1], some)[0].numpy() / [len(entry) for entry in some]
    hits = family.search(CONTEXTS[:1], Trie.build([some]), k=5, beam=60, per_token=True)
    np.testing.assert_allclose(hits.score, np.sort(expected)[::-1][:5], atol=1e-3)


@torch.inference_mode()
def test_a_second_prompt_corrects_the_scores():
    family, some = Family("llama"), entries(2, 60)
    own, blank = family.scores(CONTEXTS[:2], some).numpy()
    tree = family.fast.tree()
    starts = tree.tips(CONTEXTS[:2])[None]
    hits = search(tree, starts, Trie.build([some]), k=5, beam=60, weights=(1, -0.5))
    np.testing.assert_allclose(hits.score, np.sort(own - blank / 2)[::-1][:5], atol=1e-3)


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
@pytest.mark.parametrize("name", tiny.FAMILIES)
@torch.inference_mode()
def test_faster_precisions_stay_close(name, precision):
    if precision == "int8" and not torch.cpu.get_capabilities().get("avx2"):
        pytest.skip("int8 needs an x86 CPU")
    some = entries(3, 40)
    exact, fast = (Family(name, p).scores(CONTEXTS, some) for p in ("float32", precision))
    assert 0 < (exact - fast).abs().mean() < 0.25


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="int8 needs an x86 CPU")
@pytest.mark.parametrize("vnni", {False, int8.has_vnni()})
@torch.inference_mode()
def test_each_int8_kernel_is_close_and_keeps_rows_apart(vnni, monkeypatch):
    monkeypatch.setattr(int8, "has_vnni", lambda: vnni)
    torch.manual_seed(0)
    weight, bias, x = torch.randn(40, 64), torch.randn(40), torch.randn(1, 9, 64)
    x[0, 0] *= 1000
    layer, exact = int8.Int8Linear(weight, bias), x @ weight.T + bias
    assert ((layer(x) - exact).norm(dim=-1) / exact.norm(dim=-1)).max() < 0.03
    assert all(torch.equal(layer(x[0, :rows]), layer(x)[0, :rows]) for rows in range(1, 9))


@pytest.mark.parametrize("checkpointing", [False, True])
def test_gradients_match_those_of_one_pair_per_type(checkpointing):
    family, some = Family("flan-t5"), entries(4, 6)
    weights = list(family.model.parameters())
    plain = sum(family.plain(context, entry) for context in CONTEXTS for entry in some)
    family.fast = T5(
        family.model, device=CPU, precision="float32", trainable=True, checkpointing=checkpointing
    )
    found = torch.autograd.grad(family.scores(CONTEXTS, some).sum(), weights)
    torch.testing.assert_close(found, torch.autograd.grad(plain, weights), atol=5e-3, rtol=1e-3)


@torch.inference_mode()
def test_a_copied_tree_leaves_the_original_alone():
    family = Family("llama")
    base = family.fast.tree()
    base.add([[7, 8]])
    base.add([[7, 8, 9]])
    first, second = base.copy(), base.copy()
    first.add([[7, 8, 9, 10]])
    second.add([[7, 8, 9, 20]])
    found = first.score([([7, 8, 9, 10], [11, 12])]).item()
    assert found == pytest.approx(family.plain([7, 8, 9, 10], [11, 12]).item(), abs=1e-3)
    assert len(base.forest) == 3


def test_a_model_that_the_tree_step_cannot_serve_is_refused():
    with pytest.raises(ValueError, match="cannot serve 'bloom'"):
        Family("bloom")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=4)), st.lists(st.integers(0, 4)))
def test_a_trie_finds_exactly_its_entries(sequences, other):
    trie = Trie.build([sequences[:3], sequences[3:]])
    for wanted in [*sequences, other]:
        assert trie.find(wanted) == [i for i, found in enumerate(sequences) if found == wanted]
