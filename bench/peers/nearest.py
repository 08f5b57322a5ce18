"""Finds each text's nearest others by the cosine of scikit-learn's TF-IDF vectors.

It reads a JSON list of texts, and prints for each the places of as many others as its argument
says, nearest first.
"""

import json
import sys

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors


def main() -> None:
    texts = json.load(sys.stdin.buffer)
    vectors = TfidfVectorizer(stop_words="english").fit_transform(texts)
    index = NearestNeighbors(n_neighbors=int(sys.argv[1]), metric="cosine").fit(vectors)
    # Asked about no vectors, it takes its own, and leaves each out of its neighbors.
    json.dump(index.kneighbors(return_distance=False).tolist(), sys.stdout)


if __name__ == "__main__":
    main()
