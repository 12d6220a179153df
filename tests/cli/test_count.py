import pytest
from command import ALL_KEYWORDS, CUTS, KEYWORDS, KINDS, Dataset, load, output, run, save, table


def totals(events):
    return {"events": len(events), "records": len({(event["file"], event["row"]) for event in events})}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("cut", CUTS[::2])
def test_counts_agree_with_events(kind, cut):
    sets = [Dataset(kind, 1), Dataset(kind, 2, count=0), Dataset(kind, 3)]
    events = [event for data in sets for event in data.events()]
    words = ["count", *ALL_KEYWORDS, *(data.name for data in sets), *cut]

    def having(**values):
        return values | totals([event for event in events if values.items() <= event.items()])

    assert output(*words) == f"{len(events)}\n"
    assert table(*words) == [{"events": len(events)}]
    assert table(*words, "--by", "file") == [having(file=data.name) for data in sets]
    assert table(*words, "--by", "label") == [having(label="keyword")]
    assert table(*words, "--by", "keyword") == [
        having(keyword_id=number, keyword=keyword, label="keyword") for number, keyword in enumerate(KEYWORDS)
    ]
    places = dict.fromkeys((event["file"], event["line"], event["row"]) for event in events)
    assert table(*words, "--by", "row") == [having(file=file, line=line, row=row) for file, line, row in places]


def test_labels_that_never_hit():
    save("list.csv", "keyword,label\ncat,pet\noak,tree\ndog,pet\n")
    assert output("count", "-f", "list.csv", "--by", "label", stdin="cat dog\ndog\n") == (
        "label\tevents\trecords\npet\t3\t2\ntree\t0\t0\n"
    )


def test_key_and_select():
    save("a.csv", "id,text\n7,a a\n8,b\n")
    assert output("count", "-e", "a", "a.csv", "--by", "row", "--key", "id", "--select", "events") == (
        "events\tkey\n2\t7\n"
    )


def test_one_count_for_each_input():
    words = ["count", "-e", "a", save("1", "aa\na\n"), save("2", "a\n"), "--out-dir", "out", *CUTS[1]]
    run(*words)
    assert [load("out/1.txt"), load("out/2.txt")] == ["3\n", "1\n"]
    run(*words, "--by", "label", "--select", "events,records", "--to", "csv")
    assert [load("out/1.csv"), load("out/2.csv")] == ["events,records\n3,2\n", "events,records\n1,1\n"]


def test_no_partial_total():
    assert run("count", "-e", "a", save("1", "a"), "missing", status=2).stdout == b""
