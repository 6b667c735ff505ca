"""scripts/check_includes.py on small trees."""

from check_includes import problems


def tree(root, files):
    for name, included in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f'#include "{included}"\n')
    return root


def test_includes_that_point_down_pass(tmp_path):
    files = {"cli/a/a.cpp": "cli/b/b.h", "cli/b/b.h": "cluster/cache/cache.h", "updater/plan.h": "model/pod.h"}
    assert list(problems(tree(tmp_path, files))) == []


def test_an_include_that_points_up_or_across_is_named(tmp_path):
    files = {"model/pod.h": "updater/plan.h", "updater/plan.h": "recommender/advice.h"}
    assert list(problems(tree(tmp_path, files))) == [
        "model/pod.h may not include updater/plan.h",
        "updater/plan.h may not include recommender/advice.h",
    ]


def test_a_cycle_among_sibling_folders_is_named(tmp_path):
    files = {"cli/a/a.h": "cli/b/b.h", "cli/b/b.h": "cli/c/c.h", "cli/c/c.cpp": "cli/a/a.h"}
    (problem,) = problems(tree(tmp_path, files))
    assert all(folder in problem for folder in ("cli/a", "cli/b", "cli/c"))
