"""Prints the top ten TF-IDF keywords of each file in a folder, with scikit-learn and PyStemmer.

The formula and the output are those of `termflow run --format jsonl`, less each stem's spelling.
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
import Stemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

TOP = 10
# CountVectorizer's default tokens, less the numbers.
TOKEN = re.compile(r"[^\W\d]\w+")
# The default cache of 10,000 words would be purged over and over.
STEMMER = Stemmer.Stemmer("english", 1_000_000)


def analyze(path: Path) -> list[str]:
    words = TOKEN.findall(path.read_bytes().decode().lower())
    stems: list[str] = STEMMER.stemWords([w for w in words if w not in ENGLISH_STOP_WORDS])
    return stems


def main() -> None:
    paths = sorted(Path(sys.argv[1]).rglob("*.txt"), key=str)
    vectorizer = CountVectorizer(analyzer=analyze, dtype=np.int32)
    counts = vectorizer.fit_transform(paths)
    terms = vectorizer.get_feature_names_out()

    lengths = np.diff(counts.indptr)
    rows = np.repeat(np.arange(len(paths)), lengths)
    df = np.bincount(counts.indices)
    largest = counts.max(axis=1).toarray().ravel()
    scores = counts.data / largest[rows] * np.log(len(paths) / df)[counts.indices]

    ranked = np.lexsort((-scores, rows))
    best = ranked[np.arange(len(ranked)) - counts.indptr[rows] < TOP]
    columns = counts.indices[best]
    keywords = zip(
        terms[columns].tolist(),
        counts.data[best].tolist(),
        df[columns].tolist(),
        scores[best].tolist(),
        strict=True,
    )
    names = ("term", "count", "df", "score")
    for path, length in zip(paths, np.minimum(lengths, TOP).tolist(), strict=True):
        top = [dict(zip(names, next(keywords), strict=True)) for _ in range(length)]
        sys.stdout.write(json.dumps({"id": f"file://{path}", "keywords": top}) + "\n")


if __name__ == "__main__":
    main()
