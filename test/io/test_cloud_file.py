import io
import json
import struct
import zipfile

import numpy as np
import pytest
from pypcd4 import Encoding, PointCloud

from vg3d_core import Cloud, InputError, read_cloud
from vg3d_core.io.cloud_file import write_cloud

XYZ = np.array([[0.5, -1.25, 2.0], [np.nan, np.nan, np.nan], [3.0, 4.5, -6.0]], np.float32)
RGB = np.array([[255, 128, 0], [1, 2, 3], [10, 200, 30]], np.uint8)
PACKED = RGB.astype(np.uint32) @ np.array([1 << 16, 1 << 8, 1], np.uint32)
PLY_TYPES = {"u1": "uchar", "u2": "ushort", "i4": "int", "f4": "float", "f8": "double"}
ENCODINGS = [
    "ascii.pcd",
    "binary.pcd",
    "binary_compressed.pcd",
    "ascii.ply",
    "binary_little_endian.ply",
    "binary_big_endian.ply",
]


def pcd_bytes(encoding, xyz=XYZ, packed=PACKED, name="rgb"):
    file = io.BytesIO()
    types = [xyz.dtype] * 3 + [packed.dtype]
    PointCloud.from_points([*xyz.T, packed], ["x", "y", "z", name], types).save(file, Encoding(encoding))
    return file.getvalue()


def ply_bytes(encoding, xyz=XYZ, colors=RGB, names=("red", "green", "blue"), faces=()):
    columns = dict(zip(["x", "y", "z", *names], [*xyz.T, *colors.T], strict=True))
    header = ["ply", f"format {encoding} 1.0", f"element vertex {len(xyz)}"]
    header += [f"property {PLY_TYPES[column.dtype.str[1:]]} {name}" for name, column in columns.items()]
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header\n"]
    if encoding == "ascii":
        rows = [*zip(*columns.values(), strict=True), *([len(face), *face] for face in faces)]
        data = "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()
    else:
        order = ">" if "big" in encoding else "<"
        types = [(name, column.dtype.newbyteorder(order)) for name, column in columns.items()]
        data = np.rec.fromarrays(list(columns.values()), dtype=types).tobytes()
        data += b"".join(struct.pack(f"{order}B{len(face)}i", len(face), *face) for face in faces)
    return "\n".join(header).encode() + data


def sample(name, repeats=1):
    encoding, kind = name.split(".")
    xyz = np.tile(XYZ, (repeats, 1))
    if kind == "pcd":
        return pcd_bytes(encoding, xyz, np.tile(PACKED, repeats))
    return ply_bytes(encoding, xyz, np.tile(RGB, (repeats, 1)))


@pytest.fixture
def read(tmp_path):
    def read_bytes(name, content):
        (tmp_path / name).write_bytes(content)
        return read_cloud(tmp_path / name)

    return read_bytes


def assert_is_sample(cloud, repeats=1):
    np.testing.assert_array_equal(cloud.xyz, np.tile(XYZ, (repeats, 1)))
    np.testing.assert_array_equal(cloud.rgb, np.tile(RGB, (repeats, 1)))


@pytest.mark.parametrize("name", ENCODINGS)
def test_order_nan_and_colours_survive(read, name):
    cloud = read(name.upper(), sample(name, 20))
    assert_is_sample(cloud, 20)
    assert cloud.xyz.dtype == np.float32
    assert not cloud.optical


@pytest.mark.parametrize("name", ENCODINGS)
def test_survey_coordinates_keep_double_precision(read, name):
    encoding, kind = name.split(".")
    xyz = XYZ + np.array([500_000.001, 5_000_000.002, 0.0])
    cloud = read(name, (pcd_bytes if kind == "pcd" else ply_bytes)(encoding, xyz))
    np.testing.assert_allclose(cloud.xyz, xyz, rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", ENCODINGS)
def test_every_truncation_is_refused(read, name):
    content = sample(name, 4)
    assert name.split(".")[0].encode() in content
    # A text file cut inside its very last number still has all its points, and looks like a whole one.
    end = content.rindex(b" ") + 2 if "ascii" in name else len(content)
    for length in range(end):
        with pytest.raises(InputError, match=name):
            read(name, content[:length])
    with pytest.raises(InputError, match="truncated"):
        read(name, content[: end - 12])


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ENCODINGS)
def test_damaged_bytes_give_a_cloud_or_an_input_error(read, name):
    random = np.random.default_rng(0)
    refusals = []
    for _ in range(150):
        content = bytearray(sample(name, 4))
        content[random.integers(len(content))] = random.integers(256)
        try:
            assert len(read(name, content)) == 12
        except InputError as error:
            refusals.append(str(error))
    assert refusals
    assert all(name in message for message in refusals)


@pytest.mark.parametrize("count", [40_000_000, 10**15, -3])
@pytest.mark.parametrize("name", ENCODINGS)
def test_an_absurd_count_is_refused(read, name, count):
    content = sample(name, 20).replace(b"POINTS 60", b"POINTS %d" % count).replace(b"vertex 60", b"vertex %d" % count)
    with pytest.raises(InputError, match=r"truncated|limit|does not hold"):
        read(name, content)


@pytest.mark.parametrize("name", ENCODINGS)
def test_too_low_a_count_is_refused(read, name):
    header, data = sample(name, 20).split(b"DATA" if "pcd" in name else b"end_header")
    with pytest.raises(InputError, match="header"):
        read(name, header.replace(b" 60", b" 6") + (b"DATA" if "pcd" in name else b"end_header") + data)


def test_an_absurd_field_count_is_refused(read):
    with pytest.raises(InputError, match="values a point"):
        read("a.pcd", sample("binary.pcd").replace(b"COUNT 1 1 1 1", b"COUNT 1 1 1 999999999"))


@pytest.mark.parametrize("name", ["ascii.pcd", "ascii.ply"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b" \n"),
        lambda text: text.replace(b"\n", b"\n\n"),
        lambda text: text.replace(b" ", b"\t"),
        lambda text: text.replace(b" ", b"   "),
        lambda text: text.rstrip(),
        lambda text: b"\xef\xbb\xbf" + text,
    ],
    ids=["crlf", "trailing space", "blank lines", "tabs", "aligned", "no last newline", "bom"],
)
def test_text_as_editors_save_it(read, name, edit):
    assert_is_sample(read(name, edit(sample(name))))


@pytest.mark.parametrize("name", ENCODINGS)
def test_header_comments_in_any_encoding(read, name):
    comment = b"# Caf\xe9 DATA\n" if "pcd" in name else b"comment Caf\xe9 end_header\nobj_info by CloudCompare\n"
    assert_is_sample(read(name, sample(name).replace(b"\n", b"\n" + comment, 1)))


@pytest.mark.parametrize("name", ["ascii.pcd", "ascii.ply"])
def test_decimal_commas_and_extra_rows_are_refused(read, name):
    with pytest.raises(InputError, match="damaged"):
        read(name, sample(name).replace(b"4.5", b"4,5"))
    with pytest.raises(InputError, match="holds 4 rows"):
        read(name, sample(name) + sample(name).splitlines()[-1])


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
@pytest.mark.parametrize(
    "colors",
    [RGB / 255, (RGB / 254.99).astype("f4"), RGB.astype("f4"), RGB.astype("u2") * 257, RGB.astype("u2")],
    ids=["double", "overshooting float", "float to 255", "16 bit", "8 bit in 16"],
)
def test_ply_colour_scales(read, encoding, colors):
    assert_is_sample(read("a.ply", ply_bytes(encoding, colors=colors)))


@pytest.mark.parametrize("names", ["r g b", "Red Green Blue", "diffuse_red diffuse_green diffuse_blue"])
def test_ply_colour_names(read, names):
    assert_is_sample(read("a.ply", ply_bytes("ascii", names=names.split())))


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian"])
def test_faces_of_any_shape_are_skipped_but_must_be_there(read, encoding):
    content = ply_bytes(encoding, faces=[(0, 1, 2), (0, 1, 2, 0)])
    assert_is_sample(read("a.ply", content + b"\n"))
    with pytest.raises(InputError, match="truncated"):
        read("a.ply", content[:-12])


def test_packed_colours(read):
    opaque = PACKED | np.uint32(0xFF000000)  # As floats, these bits can be NaN.
    assert_is_sample(read("a.pcd", pcd_bytes("binary", packed=opaque.view("f4"))))
    assert_is_sample(read("a.pcd", pcd_bytes("ascii", packed=opaque, name="rgba")))
    assert_is_sample(read("a.pcd", pcd_bytes("ascii", packed=opaque).replace(b"F F F U", b"F F F F")))


def test_a_minimal_pcd_header_and_a_single_point(read):
    cloud = read("a.pcd", b"FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nWIDTH 1\nDATA ascii\n1 2 3 2.3418052e-38\n")
    assert cloud.xyz.tolist() == [[1, 2, 3]]
    assert cloud.rgb.tolist() == [[255, 0, 0]]
    assert read("a.ply", ply_bytes("ascii", XYZ[:1], RGB[:1])).rgb.tolist() == [[255, 128, 0]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pcd", b"", "0 bytes"),
        ("a.pcd", sample("ascii.ply"), "not a PCD file"),
        ("a.ply", sample("ascii.pcd"), "not a PLY file"),
        ("a.npz", sample("ascii.pcd"), "not a NumPy archive"),
        ("a.txt", b"1 2 3", "must end in .pcd, .ply or .npz"),
        ("a.bag", b"#ROSBAG V2.0\n", "ROS bag, not a cloud file"),
        ("a.pcd", sample("ascii.pcd").replace(b"FIELDS x", b"FIELDS u"), "need fields x, y and z"),
        ("a.ply", ply_bytes("ascii", XYZ[:0], RGB[:0]), "no points"),
    ],
)
def test_messages_name_the_file_and_the_cause(read, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(name, content)


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match=r"gone\.ply: No such file"):
        read_cloud(tmp_path / "gone.ply")
    with pytest.raises(InputError, match="folder"):
        read_cloud(tmp_path)


@pytest.mark.parametrize("suffix", [".pcd", ".ply", ".npz"])
@pytest.mark.parametrize("rgb", [RGB, None])
def test_written_clouds_read_back(tmp_path, suffix, rgb):
    write_cloud(Cloud(XYZ, rgb), tmp_path / f"a{suffix}")
    cloud = read_cloud(tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(cloud.xyz, XYZ)
    np.testing.assert_array_equal(cloud.rgb, rgb)


def test_npz_forms(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, xyz=XYZ, rgb=RGB / 255, meta=json.dumps({"frame": "optical"}))
    assert_is_sample(read_cloud(path))
    assert read_cloud(path).optical
    np.savez(path, depth=np.array([[0, 2000]], np.uint16), K=np.diag([4.0, 4.0, 1.0]))
    np.testing.assert_array_equal(read_cloud(path).xyz, [[np.nan] * 3, [0.5, 0, 2]])


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"points": XYZ}, "needs an array named xyz"),
        ({"xyz": XYZ.astype(object)}, "allow_pickle"),
        ({"xyz": XYZ[:, :2]}, "shape"),
        ({"xyz": XYZ[:0]}, "no points"),
        ({"xyz": XYZ, "rgb": RGB[:2]}, "rgb must have shape"),
        ({"xyz": XYZ, "meta": "optical"}, "JSON in meta"),
    ],
)
def test_bad_npz(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        read_cloud(tmp_path / "a.npz")


def test_npz_that_is_cut_or_claims_too_much(tmp_path, read):
    path = tmp_path / "a.npz"
    write_cloud(Cloud(XYZ, RGB), path)
    with pytest.raises(InputError, match="truncated"):
        read("cut.npz", path.read_bytes()[:-30])
    with zipfile.ZipFile(path, "w") as archive, archive.open("xyz.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f4", "fortran_order": False, "shape": (10**14, 3)})
    with pytest.raises(InputError, match="damaged"):
        read_cloud(path)


# Points, NaN points, mean x and mean colour, as Open3D 0.20 reads them.
PUBLISHED_FILES = {
    "open3d/cloud_bin_0.pcd": (3903, 0, 2.317, [28.1, 26.7, 24.9]),
    "open3d/color.ply": (3017, 0, 0.397, [102.1, 65.6, 55.9]),
    "open3d/frag_115.ply": (64365, 0, 1.659, [164.1, 149.8, 151.5]),
    "open3d/test_sample_ascii.ply": (7, 0, 0.097, None),
    "open3d/test_sample_custom.ply": (7, 0, 0.097, None),
    "pcl/bun0.pcd": (397, 0, -0.029, None),
    "pcl/bunny.pcd": (397, 0, -0.029, None),
    "pcl/colored_cloud.pcd": (1000, 0, -0.219, [140.6, 139.3, 136.8]),
    "pcl/cube.ply": (24, 0, 0.0, None),
    "pcl/lamppost.pcd": (1771, 0, -10.104, None),
    "pcl/milk.pcd": (13704, 0, -0.056, None),
    "pcl/milk_cartoon_all_small_clorox.pcd": (307200, 65793, 0.009, [78.1, 70.8, 64.3]),
    "pcl/milk_color.pcd": (13704, 0, -0.056, [91.5, 92.7, 94.8]),
    "pcl/office1.pcd": (307200, 52744, -0.182, [162.3, 151.2, 150.6]),
    "pcl/office1_keypoints.pcd": (1318, 0, 0.31, None),
    "pcl/pcl_logo.pcd": (12909, 0, 0.016, [136.5, 155.3, 114.8]),
    "pcl/table_scene_mug_stereo_textured.pcd": (307200, 97920, 0.095, [176.6, 115.6, 79.1]),
    "pypcd4/ascii.pcd": (213, 0, 0.009, [136.9, 156.6, 176.7]),
    "pypcd4/ascii_multi_count.pcd": (8, 0, 0.5, None),
    "pypcd4/ascii_organized.pcd": (8, 0, 0.5, None),
    "pypcd4/ascii_with_underscore.pcd": (213, 0, 0.009, None),
    "pypcd4/binary.pcd": (213, 0, 0.009, [136.9, 156.6, 176.7]),
    "pypcd4/binary_compressed.pcd": (213, 0, 0.009, [136.9, 156.6, 176.7]),
    "pypcd4/binary_compressed_organized.pcd": (8, 0, 0.5, None),
}


@pytest.mark.parametrize("name", PUBLISHED_FILES)
def test_published_files(shared_data, name):
    points, nan_points, mean_x, mean_color = PUBLISHED_FILES[name]
    cloud = read_cloud(shared_data / "clouds/files" / name)
    assert (len(cloud), np.isnan(cloud.xyz).any(axis=1).sum()) == (points, nan_points)
    assert np.nanmean(cloud.xyz[:, 0], dtype=float) == pytest.approx(mean_x, abs=0.001)
    assert (None if cloud.rgb is None else cloud.rgb.mean(axis=0).round(1).tolist()) == mean_color


def test_the_published_empty_cloud(shared_data):
    with pytest.raises(InputError, match="empty: it has no points"):
        read_cloud(shared_data / "clouds/files/pypcd4/ascii_with_empty_points.pcd")


def test_a_real_room_and_view(shared_data):
    room = read_cloud(shared_data / "clouds/rooms/scene0470_00.npz")
    view = read_cloud(shared_data / "clouds/tabletops/ycbv_0000.npz")
    assert (room.rgb.shape, room.optical) == ((67465, 3), False)
    assert (view.rgb.shape, view.optical) == ((640 * 480, 3), True)
