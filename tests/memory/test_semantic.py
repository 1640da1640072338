"""The optional ranking, with real ONNX models small enough to write here."""

import sys

import numpy as np
import onnx
import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

# Words of one line mean the same.
MEANINGS = [["car", "automobile"], ["bread", "loaf"], ["rain", "drizzle"]]
WORDS = ["?", *(word for line in MEANINGS for word in line), "answer"]
FILES = {
    "a.md": "An automobile.",
    "b.md": "A loaf.",
    "c.md": "Drizzle.",
    "d.md": "Rain, drizzle: the answer.",
}
GRAPHS = {
    "embedder": "(float[1, N, D] out) { out = Gather(table, input_ids) }",
    "reranker": "(float[1, 1, 1] out) { rows = Gather(table, input_ids) out = ReduceMax(rows) }",
}


def save_model(folder, table):
    folder.mkdir()
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, "?"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    header = '<ir_version: 8, opset_import: ["" : 17]> model (int64[1, N] input_ids) =>'
    model = onnx.parser.parse_model(f"{header} {GRAPHS[folder.name]}")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(table, np.float32), "table"))
    onnx.save(model, folder / "model.onnx")
    return str(folder)


@pytest.fixture
def folders(tmp_path):
    return {
        "embedding": save_model(
            tmp_path / "embedder", [[word in line for line in MEANINGS] for word in WORDS]
        ),
        "reranker": save_model(tmp_path / "reranker", [[word == "answer"] for word in WORDS]),
    }


def test_other_words_find_the_document(project, folders):
    project.track({name: FILES[name] for name in ("a.md", "b.md", "c.md")}, models=folders)
    assert project.found("bread") == []
    hit = project.hits("--semantic", "bread")[0]
    assert (hit["id"], hit["matchPath"], hit["passage"]) == ("b#", "or", "A loaf.")


def test_the_reranker_lifts_the_passage_that_answers(project, folders):
    files = {"a.md": "Rain, rain and a car.", "b.md": "Drizzle, then the answer."}
    project.track({**files, "c.md": "A loaf."}, models=folders, ranking="semantic")
    assert project.found("--lexical", "rain") == ["a#"]
    assert project.found("rain")[:2] == ["b#", "a#"]


def test_vectors_follow_the_text_and_survive_damage(project, folders):
    assert project.track({}, models=folders, ranking="semantic").found("car") == []
    assert project.track({"a.md": "A loaf.", "b.md": "Drizzle."}).run("ingest").code == 0
    before = project.track({"b.md": "An automobile."}).hits("car")
    assert before[0]["id"] == "b#"
    (vectors,) = project.index.parent.glob("memory-vectors*")
    vectors.write_bytes(b"garbage" * 999)
    assert project.hits("car") == before
    assert vectors.read_bytes().startswith(b"SQLite")


def test_a_model_that_cannot_be_used_is_explained(project, folders, tmp_path):
    def complaint(**changed):
        return project.track(FILES, models=folders | changed).refusal("search", "--semantic", "car")

    assert "a reranker gives one score" in complaint(reranker=folders["embedding"])
    assert "not an embedding" in complaint(embedding=folders["reranker"])
    assert "needs model.onnx" in complaint(embedding=str(tmp_path))
    assert "is no folder" in complaint(embedding="./not/a/hub/name")
    project.repo.write({"broken/model.onnx": "?", "broken/tokenizer.json": "?"})
    assert "Cannot use the model broken" in complaint(embedding="broken")


def test_without_the_extra(project, monkeypatch):
    for module in [name for name in sys.modules if name.startswith("pdks_memory.semantic.")]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert project.track(FILES).found("loaf") == ["b#"]
    assert "`semantic` extra" in project.refusal("search", "--semantic", "car")
