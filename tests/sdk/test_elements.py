"""Values of a plugin's element type go to their storage and come back as they were."""

import numpy as np
import pytest

from triode._elements import element_type, from_storage, part_of

RECORDS = [
    np.dtype([("a", "i1")]),
    np.dtype([("a", "i1"), ("b", "f8")], align=True),
    np.dtype({"names": ["a", "b"], "formats": ["i4", "i4"], "offsets": [4, 0]}),
    np.dtype([("at", "M8[1000ms]"), ("inner", [("v", "f4", 3)])]),
    np.dtype("U3"),
]


@pytest.mark.parametrize("dtype", RECORDS, ids=str)
def test_a_record_is_a_last_axis_of_parts(dtype):
    given = np.ones((4, 6), dtype)[::-1, ::2]
    storage, described = part_of(given, "uint8"), part_of(given, "dtype")
    assert storage.shape == (4, 3, dtype.itemsize) and np.shares_memory(storage, given)
    assert from_storage(storage, described) is given
    for stored, wanted in [
        (storage[1:], given[1:]),
        (storage[0, 1], given[0, 1]),
        (np.asfortranarray(storage[::-1]), given[::-1]),
    ]:
        back = from_storage(stored, described)
        assert (type(back), back.dtype.isalignedstruct) == (type(wanted), dtype.isalignedstruct)
        assert np.array_equal(back, wanted)
    with pytest.raises(TypeError, match="a plugin gave 0 of uint8"):
        from_storage(storage[..., :0], described)


def test_the_description_has_each_field():
    assert part_of(np.zeros(1, RECORDS[2]), "dtype")[1:] == (
        8,
        (("a", 4, "int32", ()), ("b", 0, "int32", ())),
    )


def test_what_no_storage_can_stand_for():
    assert element_type(np.zeros(2, "M8[s]")) == "datetime64"
    assert element_type(np.zeros(2, ">M8[s]")) == element_type(np.zeros(2, object)) == ""
    assert part_of(np.zeros(2, "M8[s]"), "int32") is None
    assert part_of(np.zeros((), RECORDS[1]), "uint8") is None
