import copy
import json
import pickle
import warnings
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import kwscan


def tuples(events):
    return [tuple(event.values()) for event in events]


def test_every_case_of_the_table(device):
    def raw(texts):
        return [text.encode(errors="surrogateescape") for text in texts]

    for line in (Path(__file__).parent.parent / "cases.jsonl").read_text().splitlines():
        case = json.loads(line)
        pairs = (option.partition("=") for option in case["options"])
        options = {name.replace("-", "_"): value or True for name, _, value in pairs}
        offsets = options.pop("offsets", None)
        with warnings.catch_warnings(action="ignore"):
            dictionary = kwscan.Dictionary(raw(case["keywords"]), allow=raw(case.get("allow", [])), **options)
        found = dictionary.find(raw(case["rows"]), offsets=offsets, device=device)
        assert tuples(found) == [tuple(event) for event in case["expect"]], case["id"]


def test_labels_rules_and_options_by_keyword():
    dictionary = kwscan.Dictionary(
        ["pay", "NOW", "help"],
        ["payment", "urgency", "support"],
        ignore_case=True,
        options=[None, "boundary=word", None],
    )
    rows = ["PAY NOW", "pay now", "pay NOW, help", "SNOW", None]
    assert list(dictionary.contains(rows, where="payment and urgency and not support")) == [
        *(True, False, False, False),
        None,
    ]
    assert dictionary.count(rows, by="label") == {"payment": 3, "urgency": 2, "support": 1}
    assert dictionary.redact("pay NOW", "[{label}]") == "[payment] [urgency]"
    with pytest.raises(ValueError, match="paymnt"):
        dictionary.contains(rows, where="paymnt")


@pytest.mark.parametrize("column", [list, tuple, iter, pa.array, pd.Series, pl.Series])
def test_keywords_and_labels_come_from_any_column(column):
    dictionary = kwscan.Dictionary(column(["a", "é"]), labels=column([7, 9]))
    assert (len(dictionary), dictionary.keywords, dictionary.labels) == (2, ("a", "é"), ("7", "9"))


def test_no_keywords_match_nothing():
    dictionary = kwscan.Dictionary([])
    assert (dictionary.count(["a"]), list(dictionary.count(["a"], by="keyword"))) == (0, [])
    assert dictionary.redact("a") == "a"


def test_a_keyword_that_cannot_match_gets_a_warning():
    with pytest.warns(UserWarning, match="keyword 1 .* never matches"):
        kwscan.Dictionary(["a", "\u200d"], normalize=True)


@pytest.mark.parametrize(
    ("keywords", "options", "kind", "words"),
    [
        ("word", {}, TypeError, "keywords must be a list"),
        ({"a": "x"}, {}, TypeError, "not a mapping"),
        ({"a", "b"}, {"labels": ["x", "y"]}, TypeError, "a set has no order"),
        (["a", "b("], {"regex": True}, ValueError, "keyword 1: bad regular expression"),
        (["a", None], {}, TypeError, "keyword 1 must be str or bytes"),
        (["a", "\ud800"], {}, ValueError, "keyword 1 holds a lone surrogate"),
        (["a", "b" * 70000], {}, ValueError, "keyword 1"),
        (["a"], {"labels": ["x", "y"]}, ValueError, "1 keywords but 2 labels"),
        (["a"], {"labels": ["x\0y"]}, ValueError, "label 0"),
        (["a"], {"options": ["loud"]}, ValueError, "keyword 0.*loud"),
        (["a"], {"boundary": "line"}, ValueError, "boundary=line"),
        (["a"], {"match": "first"}, ValueError, "leftmost-first"),
        (["a"], {"device": "gpu"}, ValueError, "cuda"),
        (["a"], {"threads": 0}, ValueError, "threads"),
        (["a"], {"ignorecase": True}, TypeError, "ignorecase"),
    ],
)
def test_bad_arguments_are_named(keywords, options, kind, words):
    with pytest.raises(kind, match=words):
        kwscan.Dictionary(keywords, **options)


def test_a_gpu_that_is_not_there_is_an_error():
    with pytest.raises(RuntimeError, match="GPU"):
        kwscan.Dictionary(["a"]).find("a", device="cuda:99")


def test_a_dictionary_is_saved_and_pickled_with_its_options(tmp_path):
    made = kwscan.Dictionary(["Cat", b"\xff"], ["pet", "byte"], ignore_case=True, allow=["cat flap"], threads=1)
    made.save(tmp_path / "pets.kws")
    for other in kwscan.load(tmp_path / "pets.kws"), pickle.loads(pickle.dumps(made)), copy.deepcopy(made):
        assert (other.keywords, other.labels) == (("Cat", b"\xff"), ("pet", "byte"))
        assert tuples(other.find("cat flap, CAT")) == [(0, 0, 10, 13)]


def test_a_missing_or_damaged_file_is_refused(tmp_path):
    path = tmp_path / "cut.kws"
    with pytest.raises(FileNotFoundError):
        kwscan.load(path)
    with pytest.raises(FileNotFoundError):
        kwscan.Dictionary(["a"]).save(tmp_path / "absent/a.kws")
    kwscan.Dictionary(["a"]).save(path)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match=r"cut\.kws"):
        kwscan.load(path)


@pytest.mark.parametrize("gap", [float("nan"), pd.NA])
def test_an_empty_cell_of_options_keeps_the_shared_ones(gap):
    made = kwscan.Dictionary(["a", "b"], ignore_case=True, options=pd.Series(["none", gap], dtype=object))
    assert list(made.contains(["A", "B"])) == [False, True]


def test_regular_expressions_mix_with_keywords_and_survive_pickling():
    made = kwscan.Dictionary([r"é\d+", "a.b"], regex=True, ignore_case=True, options=[None, "ignore-case"])
    for other in made, pickle.loads(pickle.dumps(made)):
        assert tuples(other.find(["É12 axb a.b", "é"])) == [(0, 0, 0, 3), (0, 1, 8, 11)]
    assert kwscan.Dictionary(["x*"], regex=True).redact("axxb", "-") == "a-b"
    with pytest.raises(ValueError, match=r"at character 2 \('\(b'\)"):
        kwscan.Dictionary(["a(b"], regex=True)
