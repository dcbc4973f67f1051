"""Terms and vectors that were read with their pool answer as the rows that they were packed from."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.recall.loaded import CACHED_ROWS, Chunks, Terms
from memories.store import blocks
from memories.store.traits import hash64
from memories.store.vectors import sent_vector

VOCABULARY = [hash64(letter) for letter in "abcdefg"]
entries = st.lists(st.dictionaries(st.sampled_from(VOCABULARY), st.integers(1, 4095)), min_size=1, max_size=12)


def in_two_parts(pool):
    """The even rows and the odd ones, as two audiences' blocks would interleave."""
    parts = []
    for rows in (np.arange(0, len(pool), 2), np.arange(1, len(pool), 2)):
        postings = [(term, (row + 100) * 32768 + count) for row in rows for term, count in pool[row].items()]
        parts.append((rows, blocks._words(rows + 100, np.array(postings, ">i8").tobytes())))
    return Terms(parts, len(pool))


@given(entries, st.lists(st.sampled_from(VOCABULARY), unique=True))
def test_every_posting_of_the_asked_terms_is_found(pool, asked):
    found = zip(*(column.tolist() for column in in_two_parts(pool).postings(asked)), strict=True)
    wanted = [(n, row, own[term]) for n, term in enumerate(asked) for row, own in enumerate(pool) if term in own]
    assert list(found) == wanted


@given(entries, st.lists(st.sampled_from(VOCABULARY), unique=True))
def test_a_seed_leads_to_the_rows_that_share_its_other_rare_terms(pool, asked):
    _, sizes, rows = in_two_parts(pool).shared_with(np.array([0]), asked, 4)
    sharing = [[row for row, own in enumerate(pool) if term in own] for term in pool[0] if term not in asked]
    found = [each.tolist() for each in np.split(rows, sizes.cumsum())[:-1]]
    assert sorted(found) == sorted(each for each in sharing if 2 <= len(each) <= 4)


@pytest.mark.parametrize("count", [1, CACHED_ROWS, 2 * CACHED_ROWS + 1])
@pytest.mark.parametrize("in_a_block", [True, False])
def test_products_are_those_of_the_stored_vectors(count, in_a_block):
    vectors = np.random.default_rng(count).normal(size=(count, 64)).astype(np.float32) / 8
    sent = b"".join(bytes(12) + vector.astype(">f2").tobytes() for vector in vectors)
    packed, record = (blocks._vectors(sent, 64), blocks.vector_record(64)) if in_a_block else (sent, sent_vector(64))
    chunks, against = Chunks(np.frombuffer(packed, record)), vectors[[0, -1]]
    assert chunks.products(against) == pytest.approx(against @ vectors.T, abs=0.01)
    assert chunks.sum(np.array([0, count - 1])) == pytest.approx(against.sum(axis=0), abs=0.01)
