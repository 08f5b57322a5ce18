"""Finds copies by comparing all pairs, and judges pairs, with nothing of termflow's.

It reads JSON. With the argument "find" that is a list of texts, and it prints the places of each
pair whose scikit-learn TF-IDF vectors have a cosine of 0.9 or more. With "judge" it is a list of
pairs of texts, and it prints for each whether difflib takes them for the same text.
"""

import json
import re
import sys
from difflib import SequenceMatcher

from sklearn.feature_extraction.text import TfidfVectorizer

COSINE = 0.9
RATIO = 0.8
ROWS_AT_ONCE = 500


def find(texts: list[str]) -> list[tuple[int, int]]:
    vectors = TfidfVectorizer().fit_transform(texts)
    pairs: list[tuple[int, int]] = []
    for start in range(0, len(texts), ROWS_AT_ONCE):
        rows, columns = (vectors[start : start + ROWS_AT_ONCE] @ vectors.T >= COSINE).nonzero()
        found = zip((rows + start).tolist(), columns.tolist(), strict=True)
        pairs += [(a, b) for a, b in found if a < b]
    return pairs


def alike(pattern: str, a: str, b: str) -> bool:
    first, second = re.findall(pattern, a.lower()), re.findall(pattern, b.lower())
    return SequenceMatcher(None, first, second, autojunk=False).ratio() >= RATIO


def judge(pairs: list[tuple[str, str]]) -> list[bool]:
    return [alike(r"\w+", a, b) and alike(r"\d+", a, b) for a, b in pairs]


def main() -> None:
    given = json.load(sys.stdin.buffer)
    json.dump(find(given) if sys.argv[1] == "find" else judge(given), sys.stdout)


if __name__ == "__main__":
    main()
