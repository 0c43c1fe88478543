import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from vg3d_core import Cloud, ModelError, Scene, load_scene, read_cloud, save_scene
from vg3d_core.naming.namer import Namer
from vg3d_core.naming.shipped import load_embeddings
from vg3d_core.naming.siglip import DEFAULT_IMAGE_MODEL, ImageTower, TextTower, find_file

CPU = torch.device("cpu")
THINGS = {"the mustard": "mustard bottle", "pick up the banana": "banana", "the power drill": "power drill"}


@pytest.fixture(scope="module")
def view(shared_data):
    return shared_data / "clouds" / "tabletops" / "ycbv_0050.npz"


@pytest.fixture(scope="module")
def table(grounder, view):
    return grounder.perceive(read_cloud(view))


@pytest.fixture(scope="module")
def true_name(view):
    with np.load(view) as arrays:
        instance, labels = arrays["instance"].ravel(), json.loads(str(arrays["labels"]))
    return lambda obj: labels.get(str(int(np.median(instance[obj.indices]))))


def unseen(scene, cloud):
    return Scene([replace(obj, appearance=None) for obj in scene.objects], scene.axes, scene.viewpoint, cloud)


def test_the_towers_and_the_shipped_vectors_agree_with_transformers():
    from transformers import SiglipModel

    texts = TextTower(DEFAULT_IMAGE_MODEL, CPU)
    model = SiglipModel.from_pretrained(find_file(DEFAULT_IMAGE_MODEL, "config.json").parent)
    picture = np.random.default_rng(0).integers(256, size=(1, 8, 8, 3), dtype=np.uint8).repeat(20, 1).repeat(20, 2)
    with torch.inference_mode():
        pixels = torch.tensor(picture).permute(0, 3, 1, 2) / 127.5 - 1
        seen = model.vision_model(pixels, interpolate_pos_encoding=True).pooler_output[0]
        read = model.text_model(torch.tensor([texts._tokenizer.encode("this is a photo of a mug.").ids])).pooler_output[
            0
        ]
    assert ImageTower(DEFAULT_IMAGE_MODEL, CPU).embed(picture)[0] @ (seen / seen.norm()).numpy() > 0.995
    for vector in (texts.embed(["mug"])[0], load_embeddings()[0]["mug"]):
        assert vector @ (read / read.norm()).numpy() > 0.995


def test_things_that_no_training_set_names_are_picked_from_a_saved_scene(grounder, table, true_name, tmp_path):
    save_scene(table, tmp_path / "table.scene")
    scene = load_scene(tmp_path / "table.scene")
    assert {sentence: true_name(grounder.ground(scene, sentence).target) for sentence in THINGS} == THINGS
    assert true_name(grounder.ground(scene, "the campbells soup").target) == "tomato soup can"


@pytest.mark.parametrize("name", ["apple", "scissors", "teddy bear", "milk carton", "stethoscope"])
def test_an_absent_thing_is_not_found(grounder, table, name):
    assert grounder.ground(table, f"the {name}").status != "found"


def test_points_alone_are_drawn_and_named(grounder, table, true_name):
    order = np.random.default_rng(0).permutation(len(table.cloud))
    scene = unseen(table, Cloud(table.cloud.xyz[order], table.cloud.rgb[order]))
    place = np.argsort(order)
    scene = replace(scene, objects=[replace(obj, indices=place[obj.indices]) for obj in scene.objects])
    evidence = grounder._namer.evidence(grounder._namer.name(scene), "the banana left of the mustard")
    assert [true_name(table.objects[chances.argmax()]) for chances in evidence.values()] == ["banana", "mustard bottle"]


def test_a_user_s_own_name_becomes_a_label_and_is_understood(table, true_name):
    namer = Namer(CPU, ["Frenchs / yellow mustard bottle", "hex key"])
    scene = namer.name(unseen(table, table.cloud))
    assert [true_name(obj) for obj in scene.objects if obj.label == "Frenchs"] == ["mustard bottle"]
    assert scene.objects[namer.evidence(scene, "the frenchs")["frenchs"].argmax()].label == "Frenchs"


def test_the_model_is_needed_only_for_a_new_picture_or_an_unknown_word(table, tmp_path):
    offline = Namer(CPU, image_model=tmp_path)
    seen = Scene([obj for obj in table.objects if obj.appearance is not None], cloud=table.cloud)
    assert offline.name(seen) is seen
    assert offline.evidence(seen, "the yellow bananas")["yellow bananas"].max() > 0.5
    assert offline.evidence(Scene.from_boxes(["jig"], [(0, 0, 0)], [(1, 1, 1)]), "the theodolite") == {}
    with pytest.raises(ModelError, match=r"missing or damaged.*hf download"):
        offline.name(unseen(table, table.cloud))
