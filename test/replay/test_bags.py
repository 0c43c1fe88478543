"""Every kind of bag gives the same messages, and a damaged one gives all that it still holds."""

import shutil
import sqlite3
import struct
from contextlib import closing

import numpy as np
import pytest
from bag_kit import KINDS, blob, by_time, ns, text, transform, write_bag

from vg3d_core import InputError
from vg3d_core.replay.bags.bag import Bag
from vg3d_core.replay.bags.decoding import decode, to_cdr
from vg3d_core.replay.bags.finding import find_recording, find_recordings

MESSAGES = by_time(
    [blob((i, 0, 1), i / 10, count=4000) for i in range(40)]
    + [transform("map", "sensor", i / 20 + 0.001, (i, 0, 0)) for i in range(80)]
    + [text("the mug", 2.02)]
)


def read(path):
    with Bag(find_recording(path)) as bag:
        return [(r.topic.name, r.time_ns, to_cdr(r)) for r in bag.records(bag.topics)], bag.damage()


def data_file(bag):
    return bag if bag.is_file() else next(file for file in bag.iterdir() if file.name != "metadata.yaml")


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    return {kind: write_bag(folder / kind, MESSAGES, kind) for kind in KINDS}


@pytest.fixture(scope="module")
def whole(bags):
    messages, _ = read(bags["mcap"])
    assert [message[:2] for message in messages] == [(topic, ns(seconds)) for topic, seconds, _ in MESSAGES]
    return messages


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_the_same_messages(bags, whole, kind, tmp_path):
    assert read(bags[kind]) == read(data_file(bags[kind])) == (whole, [])
    odd_name = tmp_path / "50% of #2?.data"
    shutil.copy(data_file(bags[kind]), odd_name)
    assert read(odd_name) == (whole, [])


@pytest.mark.parametrize("kind", ["mcap", "sqlite_zstd_messages"])
def test_a_folder_without_its_metadata_is_read_and_said_to_be_unfinished(bags, whole, kind, tmp_path):
    (tmp_path / "run").mkdir()
    shutil.copy(data_file(bags[kind]), tmp_path / "run" / f"run_0{data_file(bags[kind]).suffix}")
    messages, (damage,) = read(tmp_path / "run")
    assert messages == whole
    assert "metadata.yaml" in damage and "3.95 s" in damage
    (tmp_path / "run" / "metadata.yaml").write_bytes(bytes(300))
    assert read(tmp_path / "run")[0] == whole


@pytest.mark.parametrize("kind", ["mcap", "sqlite", "ros1"])
def test_the_parts_of_a_split_bag_are_one_recording(whole, kind, tmp_path):
    (tmp_path / "split").mkdir()
    for number, start in enumerate(range(0, len(MESSAGES), 10)):
        part = data_file(write_bag(tmp_path / f"part{number}", MESSAGES[start : start + 10], kind))
        date = f"_2024-05-01-10-00-{number:02}" if kind == "ros1" else ""
        part.rename(tmp_path / "split" / f"split{date}_{number}{part.suffix}")
    assert read(tmp_path / "split")[0] == whole
    assert len(find_recordings(sorted((tmp_path / "split").iterdir()))) == 1


def test_numbered_bags_that_do_not_follow_on_stay_apart(tmp_path):
    for number, seconds in enumerate([0, 0, 600]):
        write_bag(tmp_path / f"trial_{number}", [blob((0, 0, 1), seconds)], "ros1")
    write_bag(tmp_path / "more" / "trial_0", [blob((0, 0, 1), 0)])
    recordings = find_recordings([tmp_path, tmp_path / "trial_1.bag"])
    assert len({recording.name for recording in recordings}) == len(recordings) == 4


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_anywhere_gives_the_messages_before_it_and_says_where(bags, whole, kind, tmp_path):
    data, cut = data_file(bags[kind]).read_bytes(), tmp_path / "cut"
    # bzip2 gives nothing of an unfinished block, which is 900 kB of these 2.6 MB, or what a chunk has more.
    most_lost = 0.42 if kind == "ros1_bz2" else 0.12
    for share in np.random.default_rng(0).uniform(0.4, 0.98, 3 if kind == "ros1_bz2" else 8):
        cut.write_bytes(data[: int(share * len(data))])
        messages, (damage,) = read(cut)
        assert messages == whole[: len(messages)]
        assert len(messages) >= (share - most_lost) * len(whole)
        assert "cut off" in damage and f"{(messages[-1][1] - ns(0)) / 1e9:.2f} s" in damage
    assert list(tmp_path.iterdir()) == [cut]


@pytest.mark.parametrize("kind", ["mcap", "mcap_zstd_chunks", "sqlite", "ros1", "ros1_lz4"])
def test_zeros_in_place_of_the_end_lose_only_the_end(bags, whole, kind, tmp_path):
    """A file system can record a file's length before its content."""
    data = data_file(bags[kind]).read_bytes()
    kept = len(data) // 2 // 4096 * 4096
    (tmp_path / "cut").write_bytes(data[:kept].ljust(len(data), b"\0"))
    messages, damage = read(tmp_path / "cut")
    assert damage and messages == whole[: len(messages)] and len(messages) > 0.3 * len(whole)


def test_a_long_database_survives_the_loss_of_the_pages_that_list_its_rows(tmp_path):
    file = data_file(write_bag(tmp_path / "long", [text(f"{i:03000}", i) for i in range(1500)], "sqlite"))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 5])
    with Bag(find_recording(file)) as bag:
        numbers = [int(decode(record).data) for record in bag.records(["/command"])]
    assert numbers == list(range(len(numbers))) and len(numbers) > 280


def test_messages_that_are_only_in_the_write_ahead_log_count_and_the_files_stay(bags, whole, tmp_path):
    live = shutil.copy(data_file(bags["sqlite"]), tmp_path / "live.db3")
    (tmp_path / "run").mkdir()
    with closing(sqlite3.connect(live, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("INSERT INTO messages SELECT NULL, topic_id, ?, data FROM messages WHERE id = 1", [ns(9)])
        copies = [shutil.copy(f"{live}{end}", tmp_path / "run" / f"run_0.db3{end}") for end in ("", "-wal")]
    before = [copy.read_bytes() for copy in copies]
    assert read(tmp_path / "run")[0] == [*whole, (whole[0][0], ns(9), whole[0][2])]
    assert [file.read_bytes() for file in sorted((tmp_path / "run").iterdir())] == before


def test_a_ros1_bag_whose_last_chunk_is_still_open(whole, tmp_path):
    data = bytearray(write_bag(tmp_path / "run", MESSAGES[:9], "ros1").read_bytes())
    index_at = data.index(b"index_pos=") + 10
    data[index_at : index_at + 8] = bytes(8)
    chunk_at = 13 + 4096
    length_at = chunk_at + 4 + struct.unpack_from("<I", data, chunk_at)[0]
    end = length_at + 4 + struct.unpack_from("<I", data, length_at)[0]
    data[length_at : length_at + 4] = bytes(4)
    (tmp_path / "run.bag.active").write_bytes(data[:end])
    messages, damage = read(tmp_path / "run.bag.active")
    assert messages == whole[:9] and damage


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"text,time\n", "not a bag"),
        (b"\x89MCAP0\r\n\x01", "no whole message"),
        (None, "does not exist"),
    ],
)
def test_what_is_no_bag_is_named(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "run.mcap").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "run.mcap")
