"""Counts terms with scikit-learn's CountVectorizer and PyStemmer's C stemmer."""

import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import Stemmer
from sklearn.feature_extraction.text import CountVectorizer

# The same tokens as CountVectorizer's default pattern, found faster.
TOKEN = re.compile(r"\w\w+")
# The default of 10,000 words would be purged over and over.
STEM_CACHE_WORDS = 1_000_000


def new_analyzer(stop_words: frozenset[str]) -> Callable[[str], list[str]]:
    stemmer = Stemmer.Stemmer("english", STEM_CACHE_WORDS)

    def analyze(text: str) -> list[str]:
        words = [word for word in TOKEN.findall(text.lower()) if word not in stop_words]
        stems: list[str] = stemmer.stemWords(words)
        return stems

    return analyze


def main() -> None:
    texts = Path(sys.argv[1]).read_bytes().decode(errors="replace").split("\0")
    stop_words = frozenset(sys.argv[2:])

    warm_up = CountVectorizer(analyzer=new_analyzer(stop_words))
    totals = warm_up.fit_transform(texts).sum(axis=0).tolist()[0]
    lines = [f"{totals[column]} {term}\n" for term, column in warm_up.vocabulary_.items()]
    sys.stdout.buffer.write(("".join(lines) + "\n").encode())
    sys.stdout.flush()

    for _ in sys.stdin:
        start = time.thread_time()
        CountVectorizer(analyzer=new_analyzer(stop_words)).fit_transform(texts)
        print(time.thread_time() - start, flush=True)


if __name__ == "__main__":
    main()
