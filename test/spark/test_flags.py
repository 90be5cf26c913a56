from gramfit_spark import _arguments


def test_a_default_is_turned_off_by_false():
    flags = {"standardize": False, "baseline": True, "nonlinear": False, "lower": 0}
    assert list(_arguments(flags)) == ["--no-standardize", "--lower=0"]
