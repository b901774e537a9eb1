import asyncio

import pytest

from qscope.config.merging import merge
from qscope.errors import NotFoundError
from qscope.learning.planning import plan
from qscope.service.lessons import BUILT_IN, find_lesson, list_lessons, read_lesson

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


def listed(data_dir, files):
    async def find_no_fault(lesson):
        return None

    (data_dir / "lessons").mkdir(exist_ok=True)
    for name, text in files.items():
        (data_dir / "lessons" / name).write_text(text)
    return asyncio.run(list_lessons(data_dir, find_no_fault))


def test_a_teachers_files_add_to_ours_or_replace_them_and_a_broken_one_hides_nothing(tmp_path):
    ours = listed(tmp_path, {}).items
    files = {
        "99-mine": OWN,
        ours[0].id: OWN,
        "typo": OWN.replace("minutes", "minuets"),
        "unclosed": OWN[:-1],
        "odd name": OWN,
    }
    found = listed(tmp_path, {f"{name}.yaml": text for name, text in files.items()})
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
    with pytest.raises(NotFoundError, match=r"minutes: Field required.*did you mean 'minutes'"):
        find_lesson(found, "typo")


def test_no_lesson_file_vanishes_without_a_word(tmp_path):
    def long_version_of(short):
        return OWN.replace("{title", f"{{long_version_of: {short}, title")

    files = {"x-short.yml": OWN, "x-long.YAML": long_version_of("x-short"), "x-long.yml": OWN}
    files |= {f"x-{name}.yaml": long_version_of(f"x-{short}") for name, short in ("aa", "bc", "cb")}
    found = listed(tmp_path, files)
    assert [lesson.id for lesson in found.items[-2:]] == ["x-long", "x-short"]
    assert [problem.split(": ")[:2] for problem in found.problems] == [
        *([f"x-{name}.yaml", "long_version_of"] for name in "abc"),
        ["x-long.yml", "x-long.YAML has the same name; rename one of them"],
    ]
