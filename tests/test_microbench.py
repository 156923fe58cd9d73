"""The script that gathers the microbenchmarks' output, with a stand-in for nvcc and so for the GPU."""

import json
import os
import subprocess

import pytest

# Writes a script in place of each program. `mma` does not compile, and `l1` dies after one series.
FAKE_NVCC = """#!/bin/sh
while [ "$1" != -o ]; do shift; done
name=$(basename "$2")
series="echo '{\\"name\\":\\"$name\\",\\"points\\":[]}'"
case $name in
  mma) exit 1 ;;
  l1) body="$series; exit 1" ;;
  device) body="[ -z \\"\\$NO_GPU\\" ] && echo '{}'" ;;
  *) body=$series ;;
esac
printf '#!/bin/sh\\n%s\\n' "$body" >"$2"
chmod +x "$2"
"""


@pytest.fixture
def microbench(root, tmp_path):
    nvcc = tmp_path / "nvcc"
    nvcc.write_text(FAKE_NVCC)
    nvcc.chmod(0o755)

    def run(*arguments, **environment):
        environment = {**os.environ, "NVCC": str(nvcc), **environment}
        command = ["sh", root / "microbench/run.sh", *arguments]
        return subprocess.run(
            command,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
            timeout=60,
        )

    return run


def test_a_failed_program_loses_no_other_result(microbench, root, tmp_path):
    output = tmp_path / "my data.json"
    assert microbench(output).returncode == 0
    results = json.loads(output.read_text())["results"]
    programs = {path.stem for path in (root / "microbench/programs").glob("*.cu")}
    assert {result["name"] for result in results if "error" in result} == {"l1", "mma"}
    assert {result["name"] for result in results if "points" in result} == programs - {"mma"}


@pytest.mark.parametrize(
    ("programs", "environment", "message"),
    [
        ([], {"NO_GPU": "1"}, "no usable GPU"),
        ([], {"NVCC": "absent"}, "not found"),
        (["pips"], {}, "no program named"),
    ],
)
def test_a_run_that_cannot_start_leaves_the_old_data(microbench, tmp_path, programs, environment, message):
    output = tmp_path / "raw.json"
    output.write_text("old")
    done = microbench(output, *programs, **environment)
    assert done.returncode == 2
    assert message in done.stderr
    assert output.read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["nvcc", "raw.json"]
