import json

import pytest
import spacy
from spacy.tokens import DocBin, Span

from spacy_genexpan.cli.convert import convert
from spacy_genexpan.data.gold import gold_spans, make_doc
from spacy_genexpan.data.typed import read_typed

NLP = spacy.blank("en")
TOKENS = [("B-52", "O"), ("T", "B-Cell_type"), ("cells", "I-Cell_type"), ("Go", "B-creative-work")]
BIO = "".join(f"{word}\t{tag}\n" for word, tag in TOKENS)
BIO_GOLD = [("T cells", ["cell type"]), ("Go", ["creative work"])]


@pytest.fixture
def save(tmp_path):
    def write(content, name="input"):
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


def gold(path, **options):
    docs = read_typed(path, NLP, **options)
    return [(span.text, types) for doc in docs for span, types in gold_spans(doc)]


@pytest.mark.parametrize(
    "row",
    [
        {
            "annot_id": "a",
            "left_context_token": ["-LRB-"],
            "mention_span": "Ada 's aunt",
            "right_context_token": ["left", "."],
            "y_str": ["person", "family_member"],
        },
        {
            "id": "a",
            "left_sentence": "-LRB-",
            "mention": "Ada 's aunt",
            "right_sentence": "left .",
            "labels": ["person"],
            "fine_labels": [],
            "ultra_fine_labels": ["family_member"],
        },
    ],
)
def test_both_ufet_layouts(save, row):
    (doc,) = read_typed(save([row]), NLP)
    assert (doc.text, len(doc), doc.user_data["id"]) == ("-LRB- Ada 's aunt left .", 6, "a")
    assert gold(save([row])) == [("Ada 's aunt", ["person", "family member"])]


@pytest.mark.parametrize(
    "text",
    [
        BIO,
        "".join(f"{tag} {word}\n" for word, tag in TOKENS),
        "\ufeff-DOCSTART- -X- O\r\n\r\n" + BIO.replace("\t", " NN ").replace("\n", " \r\n"),
        "# id = 1\n" + BIO + "\t\n\n",
        BIO.replace("B-C", "I-C").replace("B-c", "I-c"),
        BIO.replace("I-C", "L-C").replace("B-c", "U-c"),
    ],
)
def test_bio_dialects(save, text):
    (doc,) = read_typed(save(text), NLP)
    assert doc.text == "B-52 T cells Go"
    assert [entity.label_ for entity in doc.ents] == ["Cell_type", "creative-work"]
    assert gold(save(text)) == BIO_GOLD


def test_adjacent_entities_and_sentences_stay_apart(save):
    path = save("a B-X\nb B-X\nc I-Y\n\nd I-Y\n")
    assert gold(path) == [("a", ["x"]), ("b", ["x"]), ("c", ["y"]), ("d", ["y"])]


def test_label_mapping_and_allowed_types(save):
    path, labels = save(BIO), {"Cell_type": "cell"}
    with pytest.raises(ValueError, match="input, line 4: unknown label 'creative-work'"):
        gold(path, labels=labels)
    with pytest.raises(ValueError, match="input, line 2: unknown type 'cell type'"):
        gold(path, types=["cell", "creative work"])
    assert gold(path, labels=labels, types=["cell", "creative_work"]) == [
        ("T cells", ["cell"]),
        ("Go", ["creative work"]),
    ]


def test_jsonl_offsets(save):
    spans = [
        {"start": 0, "end": 3, "types": ["poet"]},
        {"start": 8, "end": 11, "label": "DRUG_NAME"},
        {"start": 4, "end": 7, "types": None},
    ]
    path = save([{"text": "Zoë has ASA.", "spans": spans}])
    assert gold(path) == [("Zoë", ["poet"]), ("ASA", ["drug name"])]
    assert [e.label_ for e in next(read_typed(path, NLP)).ents] == ["ENTITY", "ENTITY", "DRUG_NAME"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "Ada ran", "spans": [{"start": 0, "end": 2, "label": "X"}]}', "boundaries"),
        ('{"text": "Ada", "spans": [{"start": 0, "end": 3, "types": "x"}]}', "must be a list"),
        ('{"text": "Ada", "spans": [{"start": 0, "end": 3}]}', '"types" or "label"'),
        ('{"text": "Ada", "spans": [{"start": 0, "end": 3, "label": ""}]}', "blank"),
        ('{"text": "Ada"}', '"spans" is missing'),
        ('{"text": "\\ud83d", "spans": []}', "surrogate"),
        ('{"text": "Ada", ', "invalid JSON"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_rows_name_their_line(save, line, message):
    with pytest.raises(ValueError, match=f"input, line 3: .*{message}"):
        gold(save('{"text": "", "spans": []}\n\n' + line))


def test_bad_bio_lines_name_their_line(save):
    with pytest.raises(ValueError, match="line 5: expected a token and a tag"):
        gold(save(BIO + "Ada\tPER\n"))
    path = save("")
    path.write_bytes(BIO.encode() + "Zoë\tO\n".encode("latin-1"))
    with pytest.raises(ValueError, match="line 5: this is not UTF-8"):
        gold(path)


def test_docbin_entities_without_types_take_their_labels(tmp_path):
    doc = NLP("Ada ran")
    doc.ents = [Span(doc, 0, 1, "PERSON")]
    DocBin(docs=[doc]).to_disk(tmp_path / "ner.spacy")
    assert gold(tmp_path / "ner.spacy") == gold(tmp_path) == [("Ada", ["person"])]


def test_docbin_that_lost_its_types_or_its_end_is_refused(tmp_path):
    path = tmp_path / "lost.spacy"
    DocBin(docs=[make_doc(NLP, "Ada", [(0, 3, ["poet"])])]).to_disk(path)
    with pytest.raises(ValueError, match="doc 1: .*store_user_data"):
        gold(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match="truncated"):
        gold(path)


def test_convert_joins_inputs_and_keeps_the_old_output_on_failure(save, tmp_path):
    output, inputs = tmp_path / "out.spacy", [save(BIO), save("Ada B-PER", "more")]
    convert(inputs, output, label=["PER=poet"], types=save("poet\ncell_type\ncreative work", "t"))
    assert gold(output) == [*BIO_GOLD, ("Ada", ["poet"])]
    for arguments, options, message in [
        ((inputs, output), {"label": ["PER=poet"]}, "unknown label"),
        ((inputs, output), {"label": ["PER"]}, "OLD=phrase"),
        ((inputs, output), {"lang": "zz"}, "--lang zz"),
        (([save("", "empty")], output), {}, "no docs"),
        (([output], output), {}, "also an input"),
        ((inputs[:1], inputs[1]), {}, "must end in .spacy"),
    ]:
        with pytest.raises(ValueError, match=message):
            convert(*arguments, **options)
    assert gold(output) == [*BIO_GOLD, ("Ada", ["poet"])]
