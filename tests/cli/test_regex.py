"""Regular expressions, compared with GNU grep."""

import os
import random
import subprocess

import pytest
from command import DEVICE, each, load, output, refusal, run, save, table

LETTERS = [*"aaabbbcAB01 _-", "é", "Я", "я", "世"]
CLASSES = [".", ".", r"\w", r"\W", r"\d", r"\D", r"\s", r"\S", r"\.", "[ab]", "[^a]", "[a-c]", "[]a]", "[^ -]", "[éя0]"]
NAMES = ["alpha", "digit", "alnum", "upper", "lower", "space", "blank", "punct", "print", "graph", "xdigit", "cntrl"]
REPEATS = ["*", "+", "?", "{2}", "{,2}", "{1,3}", "{2,}"]
EMPTY_MATCHES = ["", "x*", "^$", "^", r"\b", r"\B", r"^\s*$", "a|", "()"]
CORNERS = ["a{", "a{1", "a{a}", "a)", r"[\a]", r"[\\w]", "[a-]", "a+?"]
ROUNDS = int(os.environ.get("KWS_TEST_PERCENT", "100"))


def sequence(chance: random.Random, depth: int) -> str:
    parts = []
    for _ in range(chance.randint(1, 4)):
        kind = chance.random()
        if kind < 0.5:
            atom = chance.choice(LETTERS)
        elif kind < 0.75:
            atom = chance.choice(CLASSES)
        elif kind < 0.85 or not depth:
            atom = f"[{chance.choice(['', '^'])}[:{chance.choice(NAMES)}:]]"
        else:
            atom = "(" + "|".join(sequence(chance, depth - 1) for _ in range(chance.randint(1, 3))) + ")"
        parts.append(atom + (chance.choice(REPEATS) if chance.random() < 0.3 else ""))
    return "".join(parts)


def expression(chance: random.Random) -> str:
    """Assertions stay out of groups, and come before no repeat: there, the C library's matcher, which grep uses for
    spans, disagrees with grep's own. The C tests cover them."""
    branches = []
    for _ in range(chance.choice([1, 1, 2])):
        start = chance.choice(["^", r"\b", r"\<", r"\B"]) + chance.choice("ab ") if chance.random() < 0.3 else ""
        end = chance.choice("ab ") + chance.choice(["$", r"\b", r"\>", r"\B"]) if chance.random() < 0.3 else ""
        branches.append(start + sequence(chance, 1) + end)
    return "|".join(branches)


def grep(pattern: str, *options: str) -> str:
    pattern = pattern.replace(r"\d", "[0-9]").replace(r"\D", "[^0-9]")
    command = ["grep", "-E", *options, "-e", pattern, "rows.txt"]
    done = subprocess.run(command, capture_output=True, env={**os.environ, "LC_ALL": "C.UTF-8"}, check=False)
    assert done.returncode < 2, done.stderr
    return done.stdout.decode()


def random_case(seed: int, count: int) -> list[str]:
    """Writes the rows, and gives the expressions."""
    chance = random.Random(seed)
    rows = ("".join(chance.choices([*LETTERS, "."], k=chance.choice([0, 1, 3, 8, 30]))) for _ in range(150))
    save("rows.txt", "".join(row + "\n" for row in rows))
    return [expression(chance) for _ in range(count)]


@pytest.mark.parametrize("options", [[], ["-i"], ["-x"]], ids=str)
def test_spans_are_those_of_grep(options: list[str]) -> None:
    patterns = random_case(len("".join(options)), 2 * ROUNDS)
    line_starts = [0]
    for line in load("rows.txt").split("\n"):
        line_starts.append(line_starts[-1] + len(line.encode()) + 1)
    spans = [""] * len(patterns)
    for event in table("find", "-E", *options, *each("-e", patterns), "rows.txt"):
        spans[event["keyword_id"]] += f"{line_starts[event['row']] + event['start']}:{event['match']}\n"
    for pattern, found in zip(patterns, spans, strict=True):
        assert found == grep(pattern, "-ob", *options), pattern


@pytest.mark.parametrize("options", [[], ["-i"], ["-x"]], ids=str)
def test_rows_are_those_of_grep(options: list[str]) -> None:
    patterns = random_case(len("".join(options)) + 10, ROUNDS // (20 if DEVICE == "cuda" else 2))
    for pattern in patterns:
        for numbered in [], ["-n"]:  # lines that need no numbers are skimmed
            result = run("grep", "-E", *numbered, *options, "-e", pattern, "rows.txt", status=None)
            assert result.stdout.decode() == grep(pattern, *numbered, *options), pattern


def test_no_match_crosses_a_line_end() -> None:
    save("rows.txt", "quartz\r\nzebra\r\nquartz zebra\r\n\nquartz\rzebra\n" * 50 + "quartz-zebra")
    assert output("grep", "-Ec", "-e", "quartz.*zebra$", "rows.txt") == "101\n"
    assert output("grep", "-Ec", "-e", r"zebra\s", "rows.txt", status=1) == "0\n"


@pytest.mark.parametrize("pattern", [*EMPTY_MATCHES, *CORNERS])
def test_corners_of_the_syntax_and_empty_matches(pattern: str) -> None:
    save("rows.txt", "\n \naa\na{1)\na{a}\n\\\n-\nx y\n")
    for option in ["-n", "-on"]:
        assert run("grep", "-E", option, "-e", pattern, "rows.txt", status=None).stdout.decode() == grep(
            pattern, option
        )


def test_grep_names_the_files_of_a_folder() -> None:
    save("logs/a.log", "call 555-1234\nnothing\n")
    save("logs/deep/b.log", "555-123\n1 555-0000\n")
    found = output("grep", "-E", "-r", "-e", r"\d{3}-\d{4}", "logs")
    assert found == "logs/a.log:call 555-1234\nlogs/deep/b.log:1 555-0000\n"


def test_expressions_mix_with_keywords_labels_rules_and_files() -> None:
    save("policy.csv", "keyword,label,options\ninv[o0]ice,payment,regex ignore-case\n\\d+,number,regex\na.b,plain,\n")
    save("mail.txt", "INV0ICE 12\ninvoice a.b axb\n7 8\n")
    output("compile", "-f", "policy.csv", "--out", "policy.kws")
    for source in ["policy.csv", "policy.kws"]:
        assert output("grep", "-f", source, "--where", "count(number) > 1 and not payment", "mail.txt") == "7 8\n"
        redacted = output("redact", "-f", source, "--with", "<{label}>", "mail.txt")
        assert redacted == "<payment> <number>\n<payment> <plain> axb\n<number> <number>\n"


def test_names_in_a_hosts_file_are_not_expressions() -> None:
    words = ["-E", "--list-format", "hosts", "-f", save("hosts", "0.0.0.0 ads.example\n"), "-e", "tr[a4]ck"]
    assert output("grep", *words, stdin="ads-example\nads.example\ntr4ck\n") == "ads.example\ntr4ck\n"


def test_mistakes_are_named() -> None:
    assert "at character 2 ('(b'): this ( has no )" in refusal("grep", "-E", "-e", "a(b")
    assert "list.txt:2: " in refusal("grep", "-E", "-f", save("list.txt", "fine\n(a)\\1\n"))
    assert "regex cannot be combined with normalize" in refusal("grep", "-E", "--normalize", "-e", "a")
    assert "-E or -F" in refusal("grep", "-EF", "-e", "a")
    assert "too complex" in refusal("grep", "-E", "-e", "(a|b)*a(a|b){20}")
    assert "[:alnum:]_" in refusal("redact", "-E", "-e", r"[\w.]+@x")
