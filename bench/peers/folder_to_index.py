"""Indexes the files of a folder with Tantivy: English stems, positions and stored text.

Given a phrase in place of the folder, it prints the documents in the index that have it.
"""

import json
import sys
from pathlib import Path

import tantivy

MOST_HITS = 100


def build(index_path: str, folder: str) -> None:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("id", stored=True, tokenizer_name="raw")
    schema.add_text_field("text", stored=True, tokenizer_name="en_stem", index_option="position")
    writer = tantivy.Index(schema.build(), path=index_path).writer()
    for path in Path(folder).rglob("*.txt"):
        writer.add_document(tantivy.Document(id=f"file://{path}", text=path.read_bytes().decode()))
    writer.commit()
    writer.wait_merging_threads()


def search(index_path: str, phrase: str) -> None:
    index = tantivy.Index.open(index_path)
    searcher = index.searcher()
    for _, address in searcher.search(index.parse_query(phrase, ["text"]), MOST_HITS).hits:
        document = searcher.doc(address)
        sys.stdout.write(json.dumps({"id": document["id"][0], "text": document["text"][0]}) + "\n")


if __name__ == "__main__":
    {"build": build, "search": search}[sys.argv[1]](sys.argv[2], sys.argv[3])
