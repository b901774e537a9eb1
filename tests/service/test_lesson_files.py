import pytest

from qscope.learning.planning import plan
from qscope.schema.merging import merge
from qscope.service.lessons import BUILT_IN, find_lesson, list_lessons, read_lesson
from qscope.store.errors import NotFoundError

OWN = "{title: Mine, summary: S, minutes: 1, text: T, experiment: {base: {env: CartPole-v1}}}"


@pytest.mark.parametrize("path", sorted(BUILT_IN.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_lesson_can_start_from_vanilla_dqn_and_reach_a_verdict(path):
    asked = read_lesson(path).experiment
    configs = [plan(merge(asked.base, changes), cores=1).config for changes in asked.expand().values()]
    first = configs[0]
    assert not (first.double or first.n_step > 1 or getattr(first.network, "dueling", False))
    assert first.replay.kind != "prioritized"
    assert len({config.model_dump_json() for config in configs}) == len(configs)
    assert asked.claims


def test_a_teachers_files_add_to_ours_or_replace_them_and_a_broken_one_hides_nothing(tmp_path):
    ours = list_lessons(tmp_path).items
    files = {
        "11-mine": OWN,
        ours[0].id: OWN,
        "typo": OWN.replace("minutes", "minuets"),
        "unclosed": OWN[:-1],
        "odd name": OWN,
    }
    (tmp_path / "lessons").mkdir()
    for name, text in files.items():
        (tmp_path / "lessons" / f"{name}.yaml").write_text(text)
    found = list_lessons(tmp_path)
    assert [lesson.title for lesson in found.items] == [
        "Mine",
        *(lesson.title for lesson in ours[1:]),
        "Mine",
    ]
    assert [problem.partition(":")[0] for problem in found.problems] == [
        "odd name.yaml",
        "typo.yaml",
        "unclosed.yaml",
    ]
    with pytest.raises(NotFoundError, match="minutes: Field required"):
        find_lesson(tmp_path, "typo")
