"""Reads a JSON list of token lists, and prints scikit-learn's TF-IDF scores of each."""

import json
import sys

from sklearn.feature_extraction.text import TfidfVectorizer


def scores(documents: list[list[str]], *, sublinear_tf: bool) -> list[dict[str, float]]:
    vectorizer = TfidfVectorizer(analyzer=list, sublinear_tf=sublinear_tf)
    matrix = vectorizer.fit_transform(documents)
    terms = vectorizer.get_feature_names_out()
    return [dict(zip(terms[row.indices], row.data, strict=True)) for row in matrix]


def main() -> None:
    documents = json.load(sys.stdin)
    raw, log = scores(documents, sublinear_tf=False), scores(documents, sublinear_tf=True)
    json.dump({"raw": raw, "log": log}, sys.stdout)


if __name__ == "__main__":
    main()
