"""An answer never survives, however it is laid out or commented, and all else does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gemmlab.course.skeleton import MarkupError, hollowed

INDENTS = st.sampled_from(["", " ", "    ", "\t", "\t  "])
MARKERS = ["// Exercise: hint", "//Exercise:hint", "/* exercise 2: hint */", "/**\n * EXERCISE: hint\n * secret\n */"]
STATEMENTS = [
    "secret();",
    "",
    "// secret }",
    "/* } secret\n} */",
    "// secret \\\n}",
    "secret('}', \"}\\\"}\", '\\'', 1'000);",
    'secret(R"x(\n}")x");',
    "secret:",
    "#pragma secret }",
    "#define SECRET \\\n secret }",
    "if (secret) {\n}\nelse { secret(); }",
    "#if secret\nif (a) {\n#else\nif (secret) {\n#endif\nsecret(); }",
    "// Exercise: a second hint, within the secret",
]
LINES = st.lists(st.tuples(INDENTS, st.sampled_from(STATEMENTS)).map("".join), max_size=8)


@given(st.sampled_from([" ", "\n"]), INDENTS, st.sampled_from(MARKERS), LINES, INDENTS)
def test_an_answer_ends_with_its_block(gap, indent, marker, lines, last_indent):
    before, after = "void f() {\n  int kept = '{';" + gap + indent, last_indent + "}  // f\nvoid g() { kept(); }\n"
    skeleton = hollowed(before + "\n".join([marker, *lines, after]))
    assert skeleton == f"{before}// TODO: hint\n{after}"


def test_outside_any_block_an_answer_runs_to_the_end():
    source = "#ifndef H\nint kept;\n// Exercise: all\nvoid f() {}\nint secret;\n#endif  // secret\n"
    assert hollowed(source) == "#ifndef H\nint kept;\n// TODO: all\n#endif\n"


def test_the_other_branches_of_an_if_go_too():
    source = "{\n#ifdef AVX\n// Exercise: add\nsecret();\n#else\nsecret();\n#endif\nsecret();\n}"
    assert hollowed(source) == "{\n#ifdef AVX\n// TODO: add\n#else\n#endif\n}"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{\n// Exercise - add\nsecret();\n}", "line 2: write `// Exercise: HINT`"),
        ("/* Exercise 3: GEMM */\n{\n// Exercise: add\n}", "line 1: this marks all the rest of the file"),
        ("{\n// Excercise: add\nsecret();\n}", "line 2: write `// Exercise: HINT`"),
        ("{\n// Exercise: add\nBEGIN }\nsecret();\n}", "line 5: this brace closes nothing"),
        ("{\n// Exercise: add\n#if A\n}\n#else\nsecret(); }\n#endif", "line 4: this brace closes a block from before"),
    ],
)
def test_an_answer_whose_end_is_in_doubt_is_refused(source, message):
    with pytest.raises(MarkupError, match=message):
        hollowed(source)
