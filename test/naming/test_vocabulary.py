import pytest

from vg3d_core import InputError
from vg3d_core.naming.lexicon import Lexicon
from vg3d_core.naming.shipped import load_embeddings, shipped_names
from vg3d_core.naming.vocabulary import Entry, everyday_entries, own_entries

TEXT = "# bench 4\n\n[fixture]\nGripper jig / blue bracket (12 cm)\n[]\n1/4 inch socket\nstation 2, café cup,\n"
ENTRIES = [
    Entry("Gripper jig", ("gripper jig", "blue bracket"), ("fixture",), 0.12),
    Entry("1/4 inch socket", ("1 4 inch socket",)),
    Entry("station 2", ("station 2",)),
    Entry("café cup", ("cafe cup",)),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    (tmp_path / "words.txt").write_bytes(TEXT.replace("\n", line_end).encode(encoding))
    assert own_entries(tmp_path / "words.txt") == own_entries(TEXT.splitlines()) == ENTRIES


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT.encode("latin-1"), "not UTF-8"),
        (b"PK\0\0", "not text"),
        (b"mug\n???\n", "from 1 to 12 words"),
        ("\n".join(f"part {number}" for number in range(1001)).encode(), "limit is 1,000"),
    ],
    ids=["latin-1", "binary", "no words", "too many"],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, cause):
    (tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(InputError, match=rf"words\.txt.*{cause}"):
        own_entries(tmp_path / "words.txt")


def test_every_everyday_name_has_a_length_and_a_shipped_vector():
    assert all(entry.length for entry in everyday_entries())
    assert list(load_embeddings()[0]) == shipped_names()


def test_a_noun_covers_its_kinds_and_an_unknown_one_those_of_its_ending():
    lexicon = Lexicon([], embed=None)

    def covered(noun):
        return {lexicon.entries[place].label for place in lexicon.members(noun)}

    assert covered("fruit") > {"banana", "apple"}
    assert covered("mustard") == {"mustard bottle"}
    assert covered("acme cereal boxes") == covered("box of cereal") == {"cereal box"}
    assert covered("theodolite") == set()
