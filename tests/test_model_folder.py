import json
import shutil

import pytest
from melodies import LANTERNS

import motivic
from motivic.errors import ModelError
from motivic.melody.vae.model import Model
from motivic.runtime.folder import FORMAT, MANIFEST, UNFINISHED, checksum


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Model.shipped, tmp_path / "model")


def rewrite(folder, change):
    manifest = json.loads((folder / MANIFEST).read_text())
    change(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest))


def test_a_graph_in_the_wrong_file_is_named(folder):
    head = shutil.copy(folder / "rhythm-residual-head.onnx", folder / "rhythm-residual-guide.onnx")
    rewrite(folder, lambda m: m["files"].update({head.name: checksum(head.read_bytes())}))
    with pytest.raises(ModelError, match=r"rhythm-residual-guide\.onnx doesn't fit"):
        motivic.vary(LANTERNS, model=folder)


def test_a_manifest_without_checksums_is_refused(folder):
    rewrite(folder, lambda m: (m.update(format=1), m.pop("files"), m.pop("sizes")))
    with pytest.raises(ModelError, match="damaged"):
        motivic.vary(LANTERNS, model=folder)


def test_a_folder_that_is_no_model_is_named(tmp_path):
    with pytest.raises(ModelError, match="not a model folder"):
        motivic.vary(LANTERNS, model=tmp_path)
    (tmp_path / UNFINISHED).mkdir()
    with pytest.raises(ModelError, match="run the training again"):
        motivic.vary(LANTERNS, model=tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(format=FORMAT + 1), "newer release"),
        (lambda m: m.update(kind="chords"), "not a melody model"),
        (lambda m: m.update(format="2"), "damaged"),
        (lambda m: m.update(networks=[]), "damaged"),
        (lambda m: m.update(files={}), "damaged"),
        (lambda m: m["files"].update({"../notes.json": ""}), "damaged"),
        (lambda m: m["networks"].pop("rhythm-residual"), "damaged"),
        (lambda m: m["networks"]["rhythm-residual"].pop("width"), "damaged"),
        (lambda m: m["networks"]["rhythm-residual"].update(width=64), "damaged"),
        (lambda m: m["networks"]["rhythm-residual"].update(fragment=4), "damaged"),
    ],
)
def test_a_changed_manifest_gets_a_clear_error(folder, change, message):
    rewrite(folder, change)
    with pytest.raises(ModelError, match=message):
        motivic.vary(LANTERNS, model=folder)


def test_one_wrong_bit_in_the_weights_is_found(folder):
    path = folder / "rhythm-residual-guide.onnx"
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    with pytest.raises(ModelError, match=r"guide\.onnx is missing or damaged"):
        motivic.vary(LANTERNS, model=folder)


def test_a_model_that_is_replaced_is_read_again(folder):
    motivic.vary(LANTERNS, model=folder)
    rewrite(folder, lambda manifest: manifest.update(format=FORMAT + 1))
    with pytest.raises(ModelError, match="newer release"):
        motivic.vary(LANTERNS, model=folder)
