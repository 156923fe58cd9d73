"""No output replaces an input, another output, or a file of another kind."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest

LAUNCH = ["launch.toml", "--gpu=gpu.toml", "--level=ptx", "--regs=16"]
# Each ends in the option that takes the path.
WRITERS = {
    "csv": ["tune", *LAUNCH, "--csv="],
    "progress": ["tune", *LAUNCH, "--resume="],
    "trace": ["simulate", *LAUNCH, "--trace="],
    "page": ["report", *LAUNCH, "--output="],
    "baseline": ["check", "build.log", "--write-baseline="],
    **{
        kind: ["check", "build.log", f"--report={kind}="]
        for kind in ("text", "json", "markdown", "github", "sarif", "junit")
    },
}


def writing(kind, path):
    return [*WRITERS[kind][:-1], WRITERS[kind][-1] + str(path)]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def project(root, tmp_path, monkeypatch):
    monkeypatch.setenv("WARPWISE_PTXAS", "none")
    shutil.copy(root / "examples/saxpy.ptx", tmp_path / "k.ptx")
    shutil.copy(root / "tests/data/resources/ptxas/13.0_sm90.txt", tmp_path / "build.log")
    np.save(tmp_path / "x.npy", np.ones(64, "f4"))
    (tmp_path / "launch.toml").write_text(
        'file = "k.ptx"\ngrid = 1\nblock = 64\nargs = [64, 2.0, "@x.npy", "ptr"]'
    )
    (tmp_path / "gpu.toml").write_text('inherits = "base.toml"')
    (tmp_path / "base.toml").write_text('inherits = "h200"')
    (tmp_path / "sizes.h").write_text("#define N 4\n")
    (tmp_path / "empty.h").touch()
    (tmp_path / "empty.hip").touch()
    return tmp_path


@pytest.mark.parametrize("kind", WRITERS)
def test_no_input_is_replaced(warpwise, project, kind):
    before = contents(project)
    (project / "links").mkdir()
    for name in before:
        (project / f"links/{name}.html").symlink_to(f"../{name}")
        assert "would replace" in warpwise.error(*writing(kind, f"links/{name}.html"), cwd=project)
    assert contents(project) == before


def test_an_input_is_known_by_any_spelling(warpwise, project):
    os.link(project / "build.log", project / "hard")
    (project / "here").symlink_to(".")
    for path in ("build.log", "./build.log", project / "build.log", "here/here/build.log", "hard"):
        assert "the input 'build.log'" in warpwise.error(*writing("json", path), cwd=project)


def test_an_output_replaces_its_own_kind_alone(warpwise, project):
    for kind in WRITERS:
        (project / f"{kind}.html").touch()
        warpwise(*writing(kind, f"{kind}.html"), cwd=project)
    (project / "mine.html").write_text("<!DOCTYPE html>\n<p>mine")
    (project / "table.html").write_text("rank,time\n1,2\n")
    before = contents(project)
    for kind in WRITERS:
        for other in {*WRITERS, "mine", "table"} - {kind}:
            assert "which is not a" in warpwise.error(*writing(kind, f"{other}.html"), cwd=project)
    assert contents(project) == before
    for kind in WRITERS:
        warpwise(*writing(kind, f"{kind}.html"), cwd=project)


@pytest.mark.parametrize(
    "command",
    [
        [*writing("csv", "out"), "--resume=./out"],
        [*writing("csv", "out"), "--resume=link"],
        [*writing("json", "out"), "--report=sarif=out"],
        [*writing("json", "out"), "--write-baseline=link"],
    ],
)
def test_two_outputs_do_not_share_a_file(warpwise, project, command):
    (project / "link").symlink_to("out")
    assert "would both write this file" in warpwise.error(*command, cwd=project)
    assert not (project / "out").exists()


def test_force_does_not_replace_an_input(warpwise, root, project):
    shutil.copy(root / "microbench/data/h200.json", project / "raw.json")
    (project / "raw.toml").symlink_to("raw.json")
    for path in ("raw.toml", "gpu.toml"):
        command = ["calibrate", "raw.json", "--gpu=gpu.toml", "--force", "-o", path]
        assert "would replace the input" in warpwise.error(*command, cwd=project)


def test_standard_output_that_goes_to_a_file_loses_nothing(warpwise, project):
    def run(path):
        with open(project / "out", "wb") as out:
            command = [warpwise.path, *writing("csv", path)]
            return subprocess.run(command, cwd=project, stdout=out, check=False).returncode

    assert run("out") == 2
    assert run("/dev/stdout") == 0
    table, report = (project / "out").read_text().split("saxpy on ")
    assert table.startswith("rank,")
    assert "1 configuration ranked" in report


def test_a_baseline_may_renew_itself(warpwise, project):
    warpwise(*writing("baseline", "b.json"), cwd=project)
    warpwise(*writing("baseline", "b.json"), "--baseline=b.json", cwd=project)
    assert json.loads((project / "b.json").read_text())["kernels"]
