import json
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vg3d_core import Box, Cloud, InputError, Scene, SceneObject, load_scene, save_scene
from vg3d_core.io.cloud_file import write_cloud
from vg3d_core.io.scene_file import is_scene_file

VERSION_1 = Path(__file__).with_name("version1.scene")


def random_scene(seed):
    random = np.random.default_rng(seed)
    xyz = random.normal(size=(50, 3)).astype([np.float32, np.float64][seed % 2])
    xyz[3] = np.nan
    rgb = random.integers(256, size=(50, 3), dtype=np.uint8) if seed % 3 else None
    objects = [
        SceneObject(
            id=np.int64(7 * i),
            label=f'caf\xe9 "{i}"',
            box=Box(random.normal(size=3), random.random(3), Rotation.from_rotvec(random.normal(size=3)).as_quat()),
            indices=random.integers(50, size=random.integers(20)),
            color=None if rgb is None else rgb[i],
            score=np.float32(random.random()),
            names={"table": random.random(), "desk": np.float32(0.125)},
            appearance=random.normal(size=8).astype(np.float32) if i % 2 else None,
            taught_name="Zo\xeb's jig" if i == 2 else None,
            is_alternative=i == 3,
        )
        for i in range(seed)
    ]
    axes = Rotation.from_rotvec(random.normal(size=3)).as_matrix()
    cloud = Cloud(xyz, rgb, optical=seed > 2, up=(0, -1, 0) if seed == 4 else None)
    return Scene(objects, axes, random.normal(size=3) if seed % 2 else None, cloud)


def contents(scene):
    objects = [{**vars(obj), "box": vars(obj.box), "names": list(obj.names.items())} for obj in scene.objects]
    cloud = None if scene.cloud is None else [vars(scene.cloud), scene.cloud.xyz.dtype.name]
    return [objects, scene.axes, scene.viewpoint, cloud]


@pytest.mark.parametrize(
    "scene",
    [
        *map(random_scene, range(6)),
        Scene.from_boxes(["mug", "desk"], [[0, 0, 1], [0, 0, 0.4]], [[0.1] * 3, [1, 2, 0.8]], [[9, 8, 7]] * 2),
        Scene([]),
    ],
)
def test_round_trip(tmp_path, scene):
    save_scene(scene, tmp_path / "any name")
    np.testing.assert_equal(contents(load_scene(tmp_path / "any name")), contents(scene))


def test_a_version_1_file_still_opens():
    scene = load_scene(VERSION_1)
    mug, table = scene.objects
    assert (mug.id, mug.label, mug.names, mug.score) == (4, "mug", {"mug": 0.75, "cup": 0.25}, 0.5)
    assert (mug.box.center.tolist(), mug.color.tolist()) == ([0, 0, 1], [200, 10, 10])
    assert (mug.indices.tolist(), table.indices.tolist()) == ([0], [2, 3])
    assert (scene.axes[2].tolist(), scene.viewpoint.tolist()) == ([0, -1, 0], [0, 0, 0])
    assert (len(scene.cloud), scene.cloud.optical) == (4, True)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda header: header.update(version=3, objects=None), "version 3 .* Upgrade"),
        (lambda header: header.pop("axes"), "damaged"),
        (lambda header: header.update(axes=[[0] * 3] * 3), "not a rotation"),
        (lambda header: header["objects"][0].update(points=9), "point counts"),
        (lambda header: header["objects"][0].update(center=[0, 0, float("nan")]), "center holds NaN"),
        (lambda header: header["objects"][0].update(orientation=[0] * 4), "unit quaternion"),
        (lambda header: header["objects"][0].update(label=3), "not text"),
        (lambda header: header["objects"][0].update(taught_name=3), "taught name"),
        (lambda header: header["objects"][0].update(appearance=True), "damaged"),
        (lambda header: header["objects"][1].update(id=4), "share an id"),
    ],
)
def test_bad_headers(tmp_path, edit, cause):
    with np.load(VERSION_1) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["vg3d_scene"].item())
    edit(header)
    np.savez(tmp_path / "bad.npz", **{**arrays, "vg3d_scene": json.dumps(header)})
    with pytest.raises(InputError, match=rf"bad\.npz: .*{cause}"):
        load_scene(tmp_path / "bad.npz")


@pytest.mark.parametrize(
    ("indices", "cause"), [(np.array([0, 2, 4]), "outside the cloud"), (np.array([0, 2, 3], object), "allow_pickle")]
)
def test_bad_arrays(tmp_path, indices, cause):
    with np.load(VERSION_1) as archive:
        np.savez(tmp_path / "bad.npz", **{**archive, "indices": indices})
    with pytest.raises(InputError, match=cause):
        load_scene(tmp_path / "bad.npz")


def test_a_cut_or_changed_file_never_gives_another_scene(tmp_path):
    whole, path = VERSION_1.read_bytes(), tmp_path / "bad.scene"
    expected = contents(load_scene(VERSION_1))
    for position in range(0, len(whole), 5):
        path.write_bytes(whole[:position])
        with pytest.raises(InputError, match=r"bad\.scene"):
            load_scene(path)
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0x55]) + whole[position + 1 :])
        try:
            scene = load_scene(path)
        except InputError:
            continue
        np.testing.assert_equal(contents(scene), expected)


def test_clouds_and_scenes_are_told_apart(tmp_path):
    scene = random_scene(1)
    save_scene(scene, tmp_path / "scene.npz")
    write_cloud(scene.cloud, tmp_path / "cloud.npz")
    write_cloud(scene.cloud, tmp_path / "cloud.pcd")
    assert [is_scene_file(tmp_path / name) for name in ("scene.npz", "cloud.npz", "cloud.pcd")] == [True, False, False]
    with pytest.raises(InputError, match="not a scene file"):
        load_scene(tmp_path / "cloud.npz")
