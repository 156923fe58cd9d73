"""Data flows one way: a folder includes only what CMakeLists.txt lets it use."""

import re


def allowed_folders(root):
    allowed = {}
    for row in re.findall(r"^warpwise_library\((.*)\)", (root / "CMakeLists.txt").read_text(), re.M):
        folder, *uses = row.split()
        allowed[folder] = {folder}.union(*(allowed[used] for used in uses))
    return allowed


def sources(root, folder):
    return sorted((root / folder).rglob("*.[ch]pp"))


def test_includes_follow_the_table(root):
    allowed = allowed_folders(root)
    includes = [
        (folder, str(path.relative_to(root)), used)
        for folder in allowed
        for path in sources(root, folder)
        for used in re.findall(r'^#include "([^/"]+)', path.read_text(), re.M)
    ]
    assert len(includes) > 100
    assert [(path, used) for folder, path, used in includes if used not in allowed[folder]] == []


def test_model_and_engine_are_independent(root):
    allowed = allowed_folders(root)
    assert "engine" not in allowed["model"]
    assert "model" not in allowed["engine"]


def test_libraries_neither_print_nor_exit(root):
    forbidden = re.compile(r"std::(cout|cerr|exit|abort)\b|fmt::print\(|\bf?printf\(")
    paths = [path for folder in allowed_folders(root) for path in sources(root, folder)]
    assert [path.name for path in paths if forbidden.search(path.read_text())] == []
