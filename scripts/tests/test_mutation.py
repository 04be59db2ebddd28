import subprocess

import pytest

from gemmlab.mutation.cache import Cache
from gemmlab.mutation.checker import Checker, Fate, sources
from gemmlab.mutation.equivalents import read_arguments
from gemmlab.mutation.mutants import mutants_of
from gemmlab.mutation.mutate import EQUIVALENTS, complaints, rungs_for, table_of
from gemmlab.results import UsageError

EVERY_LINE = range(10_000)


def changes(text, lines=EVERY_LINE):
    return [mutant.change for mutant in mutants_of("x.cpp", text, lines)]


def test_a_mutant_changes_one_site():
    mutants = mutants_of("x.cpp", "for (int i = 0; i < n; ++i) f();\n", EVERY_LINE)
    assert {mutant.text for mutant in mutants} == {
        "for (int i = 1; i < n; ++i) f();\n",
        "for (int i = 0; i <= n; ++i) f();\n",
        "for (int i = 0; i < n - 1; ++i) f();\n",
        "for (int i = 0; i < n; ++i) ;\n",
    }


def test_comments_strings_directives_and_declarations_are_left_alone():
    assert changes('// a + 1;\n#define X 1 + 2\nconst char* s = "a + 1;";\nstd::vector<T> v;\n') == []


def test_a_name_survives_edits_elsewhere_and_tells_equal_lines_apart():
    assert changes("f();\nf();\n") == changes("\nint x;\n  f();  // why\nf();\n") == ["«f() →»;", "«f() →»; (copy 2)"]


def test_only_one_branch_of_the_preprocessor_is_mutated(build, tmp_path):
    file = "step3/simd_kernel.h"
    lines = Checker(build, tmp_path).compiled_lines("step3/1_simd.cpp", file)
    mutants = mutants_of(file, sources()[file], lines)
    assert len({mutant.line for mutant in mutants if "constexpr int kLanes" in mutant.change}) == 1


def test_a_header_goes_through_the_lowest_rung_first():
    assert rungs_for("step2/pack.h", sources())[:2] == ["step2/2_packed.cpp", "step3/1_simd.cpp"]


def test_names_are_unique_and_every_listed_mutant_exists():
    names = [mutant.name for file, text in sources().items() for mutant in mutants_of(file, text, EVERY_LINE)]
    assert len(names) == len(set(names))
    assert set(read_arguments(EQUIVALENTS)) <= set(names)


@pytest.mark.parametrize(
    ("text", "message"),
    [("a\n", "no argument"), ("a\n\n  Why.\n", "no argument"), ("  Why.\n", "no mutant"), ("a\n  Why.\na\n", "twice")],
)
def test_a_bad_list_is_refused(save, text, message):
    with pytest.raises(UsageError, match=message):
        read_arguments(save(text))


def test_each_survivor_needs_an_entry_and_each_entry_a_survivor():
    a, b, c, d, e = mutants_of("x.cpp", "a();\nb();\nc();\nd();\ne();\n", EVERY_LINE)
    fates = {a: Fate.SURVIVED, b: Fate.SURVIVED, c: Fate.SURVIVED, d: Fate.KILLED, e: Fate.PASSED_SCREEN}
    listed = {a.name: "Why.", b.name: "Not equivalent: why.", d.name: "Why.", "gone": "Why."}
    assert table_of(fates, listed).lines[-1] == ["all", "5", "0", "1", "1", "1", "1", "1"]
    assert complaints(fates, listed) == [
        f"Unexplained: {c.name}",
        f"Stale (killed): {d.name}",
        "Stale (no such mutant): gone",
        "Undecided: 1. Another run goes on from here.",
    ]


def test_another_checker_inherits_kills_only_on_request_and_survivors_never(tmp_path):
    path = tmp_path / "cache"
    cache = Cache(path, "old", keep_kills=False)
    cache.note("a", Fate.KILLED)
    cache.note("b", Fate.SURVIVED)
    assert Cache(path, "old", keep_kills=False).fates == {"a": Fate.KILLED, "b": Fate.SURVIVED}
    assert Cache(path, "new", keep_kills=False).fates == {}
    assert Cache(path, "new", keep_kills=True).fates == {"a": Fate.KILLED}


def test_a_few_mutants_from_end_to_end(root, build, tmp_path, save):
    def mutate(*arguments):
        only = ["scale.h: if (beta == 1) «return", "scale.h: if («beta == 1 → true", "scale.h: if (beta == «1 → 0"]
        options = ["--build", build.relative_to(root), "--cache", tmp_path / "cache", *arguments]
        return subprocess.run([root / "scripts/mutate", *only, *options], capture_output=True, text=True)

    explained = mutate()
    assert explained.returncode == 0, explained.stdout + explained.stderr
    assert explained.stdout.splitlines()[-1].split() == ["all", "3", "0", "2", "1", "0", "0"]

    stale = mutate("--seconds", "0", "--equivalents", save("step1/scale.h: if («beta == 1 → true») return;\n  Why.\n"))
    assert stale.returncode == 1
    assert "Stale (killed): step1/scale.h" in stale.stdout
