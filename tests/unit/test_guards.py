from tests.support.cluster import ROOT
from tools.guards import GUARDS


def test_every_rule_has_a_guard_that_can_be_taken_out():
    assert {guard.rule for guard in GUARDS} == set(range(1, 15))
    for guard in GUARDS:
        assert (ROOT / "plugins/module_utils" / guard.file).read_text().count(guard.code) == 1, guard.what
