"""Claims files as people write them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rateaudit import InputError, audit
from rateaudit.proofs_checks.claims_file import load_claims

FILE = """version = 1
title = "Matérn"
[[claim]]
id = "mine"
operator = "1/k"
space = "k²"
penalty = "k^4"
radius = 0.1
lam = "eps^(12/7)"
rate = "n^(-4/7)"
"""


@pytest.fixture
def write(tmp_path):
    def saved(content, name="mine.toml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return saved


def test_windows_conventions_change_nothing(write):
    assert load_claims(write("\ufeff" + FILE.replace("\n", "\r\n"))).claims == load_claims(write(FILE)).claims


def test_all_faults_are_reported_at_once(write):
    second = '[[claim]]\nid = "other"\nkind = "best-rates"\n[[claim]]\nid = "mine"\nspace = "k - 2"\n'
    with pytest.raises(InputError) as caught:
        load_claims(write(FILE.replace("eps^", "epsilom^").replace("penalty", "penalti") + second))
    for expected in (
        'claim "mine", lam: "epsilom^(12/7)": unknown name "epsilom". Did you mean "epsilon"?',
        'claim "mine", penalti: unknown field. Did you mean "penalty"?',
        'claim "other", kind: unknown kind "best-rates". Did you mean "best-rate"?',
        "negative at k = 1",
        'claim "mine", rate: missing',
        "id: used 2 times",
    ):
        assert expected in str(caught.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (FILE.replace("version = 1", ""), "version = 1"),
        (FILE.replace("version = 1", "version = 2"), "upgrade"),
        (FILE.replace('"1/k"', "“1/k”"), "straight quotes"),
        (FILE.encode("utf-16"), "UTF-8"),
        ("version = 1", "no claims"),
        ("version = 1\n" + "[[claim]]\n" * 5001, "more than 5000"),
        ("#" * 5_000_001, "larger than 5 MB"),
        ("a = " + "[" * 100_000, "not valid TOML"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_with_its_cause(write, content, cause):
    with pytest.raises(InputError, match=cause):
        load_claims(write(content))


VALUES = ['"k"', '""', "1", "-1", "1e400", "nan", "true", "[]", '["a", 1]', "{a = 1}", "2027-01-01", '"eps"', '"a < 0"']
FIELDS = ["id", "kind", "space", "kernel", "filter", "assume", "lam", "rate", "radius", "expect", "upper_bound"]


@settings(max_examples=150)
@given(st.dictionaries(st.sampled_from(FIELDS), st.sampled_from(VALUES), min_size=1, max_size=2))
def test_any_value_in_any_field_is_judged_or_refused(tmp_path, changes):
    lines = [line for line in FILE.splitlines() if line.split(" = ")[0] not in changes]
    (tmp_path / "f.toml").write_text("\n".join([*lines, *map(" = ".join, changes.items())]), encoding="utf-8")
    try:
        assert len(audit(tmp_path / "f.toml").claims) == 1
    except InputError as error:
        assert "f.toml" in str(error)


def test_the_expected_verdict_is_compared_and_never_returned(write):
    (claim,) = audit(write(FILE + 'expect = "refuted"')).claims
    assert (claim.status, claim.as_expected) == ("proved", False)


def test_an_unknown_prefix_is_an_error(write):
    with pytest.raises(InputError, match='Ids look like "mine"'):
        audit(write(FILE), only="yours")
