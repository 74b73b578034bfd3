"""Small programs on which a difference was once found."""

import pytest
from samples import Sample, Sizes
from trials import judge

CALLS = (Sizes(5, 4, 2, 1), Sizes(5, 4, 0, 0))
BODIES = {
    "index_divided_by_itself": "r = np.arange(n)\nreturn r // r, (3 * r) // r, r % r",
    "multiple_divided_by_zero": "return np.int64(k) // np.int64(k), (np.arange(n) * k) // k",
    "producer_reads_its_own_view": """t = np.zeros(n)
for i in range(n):
    t[i] = A[i].reshape(2, 2)[1, 1]
return t + 1""",
    "update_changes_its_own_subscript": "u = np.zeros(n, np.int64)\nu[u[0]] += 99\nreturn u",
}


@pytest.mark.parametrize("name", BODIES)
def test_program_agrees_with_numpy(name):
    outcome = judge(Sample(BODIES[name], CALLS), ("shuffled",))
    assert outcome.kind == "passed", outcome.detail
