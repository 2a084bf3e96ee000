"""A short, seeded turn for each parser. `make fuzz` gives the same table a long one."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.parsers import PARSERS, REFUSALS


@pytest.mark.parametrize("parser", PARSERS.values(), ids=PARSERS)
def test_a_sample_with_words_spliced_in_is_read_or_refused(parser):
    parser.read(parser.sample)
    places = st.integers(0, len(parser.sample))

    @settings(max_examples=100)
    @given(places, st.lists(st.sampled_from(parser.words), max_size=6), places)
    def check(cut, words, resume):
        with suppress(*REFUSALS):
            parser.read(parser.sample[:cut] + "".join(words) + parser.sample[max(cut, resume) :])

    check()
