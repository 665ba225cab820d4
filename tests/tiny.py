"""Tiny random models of each family, with tokenizers trained on a few lines."""

import string

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

TEXT = """They are cities: Paris, Rome, Oslo, Lima, New York, Berlin, Madrid and Cairo.
Ada Lovelace is a person and a scientist. Acme is a company, an organization and a firm.
In this sentence, Paris is a city, a place and a location. They are fruits: apple, pear, plum.
"""
FAMILIES = ["llama", "gpt2", "opt", "t5", "flan-t5"]


def bpe_tokenizer(size=400):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=["<|endoftext|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([TEXT], trainer)
    end = "<|endoftext|>"
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token=end, bos_token=end
    )


def unigram_tokenizer():
    words = sorted({"▁" + word.strip(".,:") for word in TEXT.split()})
    letters = sorted(set(string.ascii_letters + string.digits + "▁.,:'()-/>_") - set(words))
    special = ["<pad>", "</s>", "<unk>", "<extra_id_0>", "<extra_id_1>", "<extra_id_2>"]
    pieces = [(piece, -1.0) for piece in special + words] + [(piece, -5.0) for piece in letters]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=2))
    tokenizer.normalizer = normalizers.NFKC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.add_special_tokens(special)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<pad>", eos_token="</s>", unk_token="<unk>"
    )


def build(family, tokenizer=None):
    """A (model, tokenizer) pair with weights large enough to tell inputs apart."""
    torch.manual_seed(0)
    if family.endswith("t5"):
        tokenizer = tokenizer or unigram_tokenizer()
        flan = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
        config = transformers.T5Config(
            vocab_size=len(tokenizer),
            decoder_start_token_id=0,
            **dict(d_model=64, d_kv=16, d_ff=128, num_layers=2, num_heads=4),
            **(flan if family == "flan-t5" else {}),
        )
        model = transformers.T5ForConditionalGeneration(config)
        if family == "flan-t5":
            model.lm_head.weight = torch.nn.Parameter(torch.randn(len(tokenizer), 64) * 0.2)
        return model.eval(), tokenizer
    tokenizer = tokenizer or bpe_tokenizer()
    extra = {
        "gpt2": {},
        "bloom": {},
        "opt": dict(ffn_dim=128, word_embed_proj_dim=32, init_std=0.2),
    }.get(family, dict(intermediate_size=128, num_key_value_heads=2))
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        **dict(hidden_size=64, num_hidden_layers=2, num_attention_heads=4, initializer_range=0.2),
        **dict(bos_token_id=0, eos_token_id=0),
        **extra,
    )
    return transformers.AutoModelForCausalLM.from_config(config).eval(), tokenizer


def save(family, folder, tokenizer=None):
    for part in build(family, tokenizer):
        part.save_pretrained(folder)
    return str(folder)


TYPED = {
    "Paris": ["city", "place"],
    "Rome": ["city", "place"],
    "Oslo": ["city", "place"],
    "Ada Lovelace": ["person", "scientist"],
    "Acme": ["company", "organization"],
    "plum": ["fruit"],
}
FRAMES = ["{} is here.", "They saw {} in 1984.", "In this sentence, {} is one.", "It is {}"]


def examples(nlp, frames=FRAMES, typed=TYPED):
    from spacy_genexpan import make_example

    return [
        make_example(nlp, frame.format(name), [(at, at + len(name), types)])
        for frame in frames
        for name, types in typed.items()
        for at in [frame.index("{")]
    ]


def train_typer(t5, folder):
    """Save a pipeline whose typer has learned TYPED."""
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("casent_typer", config={"model": {"name": t5}, "precision": "float32"})
    calibration = examples(nlp, ["So {} is.", "They are {} and a pear."])
    nlp.get_pipe("casent_typer").initialize(lambda: examples(nlp), calibration=calibration)
    optimizer = nlp.create_optimizer()
    optimizer.learn_rate = 0.005
    for _ in range(80):
        nlp.update(examples(nlp), sgd=optimizer)
    nlp.to_disk(folder)
    return str(folder)
