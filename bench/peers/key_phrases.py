"""Finds each text's ten best phrases of one to three words, with YAKE or with TF-IDF.

It reads a JSON list of texts. Its arguments are `yake` or `tfidf`, and the texts' language.
It prints the phrases, and the CPU seconds that finding them took.
"""

import json
import re
import sys
import time

import yake
from sklearn.feature_extraction.text import TfidfVectorizer

TOP = 10
MAX_WORDS = 3


def by_yake(texts: list[str], language: str) -> list[list[str]]:
    extractor = yake.KeywordExtractor(lan=language, n=MAX_WORDS, top=TOP)
    return [[phrase for phrase, _ in extractor.extract_keywords(text)] for text in texts]


def by_tfidf(texts: list[str], language: str) -> list[list[str]]:
    # scikit-learn has stop words only for English.
    listed = re.findall(r"\w+", " ".join(yake.KeywordExtractor(lan=language).stopword_set))
    stop_words = "english" if language == "en" else listed
    vectorizer = TfidfVectorizer(stop_words=stop_words, ngram_range=(1, MAX_WORDS))
    rows = vectorizer.fit_transform(texts)
    names = vectorizer.get_feature_names_out()
    return [list(names[row.indices[(-row.data).argsort(kind="stable")[:TOP]]]) for row in rows]


def main() -> None:
    texts = json.load(sys.stdin.buffer)
    find = {"yake": by_yake, "tfidf": by_tfidf}[sys.argv[1]]
    start = time.thread_time()
    phrases = find(texts, sys.argv[2])
    json.dump({"phrases": phrases, "seconds": time.thread_time() - start}, sys.stdout)


if __name__ == "__main__":
    main()
