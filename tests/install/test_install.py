"""Installs into a folder, and builds the documented examples against that alone."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("meson", "install", "-C", os.environ["KWS_BUILD"], "--no-rebuild", "--destdir", folder)
    return folder


def installed(root, pattern):
    (path,) = root.rglob(pattern)
    return path


def flags(root, *options):
    settings = {**os.environ, "PKG_CONFIG_PATH": str(installed(root, "kwscan.pc").parent)}
    prefix = installed(root, "kwscan.h").parent.parent
    return shlex.split(run("pkg-config", f"--define-variable=prefix={prefix}", *options, "kwscan", env=settings))


def run_example(root, program):
    return run(program, env={**os.environ, "LD_LIBRARY_PATH": str(installed(root, "libkwscan.so").parent)})


@pytest.mark.parametrize(("library", "table"), [("libkwscan.so", "--dynamic"), ("libkwscan.a", "--extern-only")])
def test_the_libraries_show_the_headers_functions_and_no_more(root, library, table):
    listing = run("nm", "--defined-only", table, installed(root, library))
    declared = re.findall(r"^KWS_API [^(]*?(\w+)\(", installed(root, "kwscan.h").read_text(), re.MULTILINE)
    assert sorted(re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE)) == sorted(declared)


@pytest.mark.parametrize("compiler", [("cc", "-xc", "-std=c99"), ("c++", "-xc++", "-std=c++11")])
def test_the_header_stands_alone(root, compiler):
    run(*compiler, *STRICT, "-fsyntax-only", installed(root, "kwscan.h"))


@pytest.mark.parametrize("static", [False, True])
def test_the_host_example(root, tmp_path, static):
    libraries = flags(root, "--libs")
    if static:
        libraries = [flag.replace("-lkwscan", "-l:libkwscan.a") for flag in flags(root, "--static", "--libs")]
    program = tmp_path / "example"
    run("cc", "-std=c99", *STRICT, EXAMPLES / "host_rows.c", *flags(root, "--cflags"), *libraries, "-o", program)
    assert ("libkwscan" in run("readelf", "--dynamic", program)) != static
    assert run_example(root, program) == "row 0: SHE at 0 to 3\nrow 1: shells at 4 to 10\nrow 2: shore at 7 to 12\n"


def test_the_device_example(root, tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("there is no nvcc")
    program = tmp_path / "example"
    run("nvcc", EXAMPLES / "device_rows.cu", *flags(root, "--cflags", "--libs"), "-o", program)
    if not Path("/dev/nvidiactl").exists() and os.environ.get("KWS_REQUIRE_GPU") != "1":
        pytest.skip("it compiles, but there is no GPU to run it on")
    assert run_example(root, program) == "2 matches\nshe *****\nsea shells\nby the *****\n"
