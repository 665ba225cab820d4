"""Both components on real text. A ruler stands in for an NER model."""

import spacy

nlp = spacy.blank("en")
names = {"Pfizer": "ORG", "Moderna": "ORG", "Novartis": "ORG", "Marie Curie": "PERSON"}
nlp.add_pipe("entity_ruler").add_patterns([{"label": v, "pattern": k} for k, v in names.items()])
nlp.add_pipe("casent_typer")
nlp.add_pipe("set_expander", config={"n": 10})


def rounded(probabilities):
    return ", ".join(f"{name} {p:.2f}" for name, p in probabilities.items())


for doc in nlp.pipe(
    [
        "Pfizer, Moderna and Novartis raised their prices, and Merck may follow.",
        "Marie Curie discovered radium in 1898.",
    ]
):
    print(f"\n{doc}")
    for ent in doc.ents:
        print(f"  {ent.text} is a {ent._.casent_type}: {rounded(ent._.casent_types)}")
    for label, found in doc._.entity_sets.items():
        print(f"  More {found['class_name']} ({label}): {rounded(found['entities'])}")
        print(f"  Members in the text: {list(doc.spans['set_expander'])}")
