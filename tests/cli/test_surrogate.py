def test_json_has_the_fixed_keys(cli):
    result = cli("surrogate", "-exp(-x)", "--cost", "1/5", "--arms", "4", "--json")
    data = result.data
    assert (result.returncode, data["concave"], data["bounded_above"]) == (0, True, True)
    for setting in ("binary", "withholding", "pairwise", "constrained"):
        assert (data[setting]["consistent"], data[setting]["witness"]) == (True, None)
    assert (data["binary"]["maximiser"], data["binary"]["psi"]) == ("log(eta/(1 - eta))/2", "1 - sqrt(1 - theta**2)")
    assert (data["withholding"]["delta"], data["pairwise"]["arms"]) == ("log(2)", 4)


def test_a_loss_is_answered_with_a_hint(cli):
    result = cli("surrogate", "max(1 - x, 0)")
    assert result.returncode == 0
    assert "Two arms: not consistent" in result.stdout and "negate it" in result.stdout


def test_an_open_setting_exits_3(cli):
    result = cli("surrogate", "-log(1 + (1 - x)^2)", "--json")
    assert (result.returncode, result.data["binary"]["consistent"]) == (3, True)
    assert result.data["constrained"]["consistent"] is None and result.data["constrained"]["reason"]


def test_bad_input_exits_2(cli):
    result = cli("surrogate", "hinge", "--cost", "-0.1")
    assert (result.returncode, result.stdout) == (2, "")
    assert "between 0 and 1/2" in result.stderr
