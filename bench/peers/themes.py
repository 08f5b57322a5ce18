"""Groups texts by scikit-learn's k-means, on their TF-IDF vectors and after an SVD of those.

It reads a JSON list of texts, and its argument is the number of groups. For each method it prints
one list of labels for each of several seeds, since they differ much.
"""

import json
import sys

from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

SEEDS = 5
DIMENSIONS = 50


def main() -> None:
    texts = json.load(sys.stdin.buffer)
    vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True, min_df=2)
    vectors = vectorizer.fit_transform(texts)
    runs: dict[str, list[list[int]]] = {"plain": [], "reduced": []}
    for seed in range(SEEDS):
        kmeans = KMeans(int(sys.argv[1]), n_init=10, random_state=seed)
        reduced = normalize(TruncatedSVD(DIMENSIONS, random_state=seed).fit_transform(vectors))
        runs["plain"].append(kmeans.fit_predict(vectors).tolist())
        runs["reduced"].append(kmeans.fit_predict(reduced).tolist())
    json.dump(runs, sys.stdout)


if __name__ == "__main__":
    main()
