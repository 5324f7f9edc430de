import pytest

from tests.fuzzing.run import READERS, try_case
from tests.stored.samples import ARCHIVES, unpacked


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return unpacked(ARCHIVES[-1], tmp_path_factory.mktemp("sample"))


@pytest.mark.parametrize("name", READERS)
def test_whole_files_are_read_and_mutated_ones_read_or_refused(name, sample):
    whole, *others = (try_case(name, seed, sample) for seed in range(8))
    assert whole and (name.endswith(".html") or not all(others))  # any text is HTML
