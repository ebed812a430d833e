from dataclasses import replace

from tests.faults import guards


def test_make_guards_still_finds_every_guard_and_its_tests():
    assert list(guards.find_stale()) == []


def test_a_guard_that_has_moved_is_reported(monkeypatch):
    moved = replace(guards.GUARDS[0], text="no such line", tests=[guards.GATE + "no_such_name"])
    monkeypatch.setattr(guards, "GUARDS", [moved])
    assert len(list(guards.find_stale())) == 2
