"""Turns cases.jsonl into the C table that unit/cases.h declares: embed_cases.py IN OUT"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def literal(text: str) -> str:
    """Bytes that are not UTF-8 stand in the cases as surrogate escapes."""
    data = text.encode(errors="surrogateescape")
    return '{"' + "".join(f"\\{byte:03o}" for byte in data) + f'", {len(data)}}}'


def array(kind: str, items: Sequence[str]) -> str:
    return f"(const {kind}[]){{{', '.join(items)}}}, {len(items)}" if items else "nullptr, 0"


def constant(option: str) -> str:
    """The constants of kwscan.h are named after the options: boundary=word is KWS_BOUNDARY_WORD."""
    return "KWS_" + option.upper().replace("-", "_").replace("=", "_")


def initializer(case: dict[str, Any]) -> str:
    match = [constant(option) for option in case["options"] if option.startswith("match=")]
    offsets = [constant(option) for option in case["options"] if option.startswith("offsets=")]
    flags = [name for name in map(constant, case["options"]) if name not in match + offsets]
    fields = [
        json.dumps(f"case {case['id']} ({case['kind']})"),
        *(" | ".join(names) or "0" for names in (flags, match, offsets)),
        *(array("case_text", [literal(text) for text in case.get(key, ())]) for key in ("keywords", "allow", "rows")),
        array("test_event", [f"{{{', '.join(map(str, event))}}}" for event in case["expect"]]),
    ]
    return f"    {{{', '.join(fields)}}},\n"


def main(source: str, target: str) -> None:
    with open(source, encoding="utf-8") as lines:
        table = "".join(initializer(json.loads(line)) for line in lines)
    Path(target).write_text(
        f'#include "tests/unit/cases.h"\n\nconst test_case cases[] = {{\n{table}}};\n'
        "const int64_t case_count = COUNT_OF(cases);\n"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
