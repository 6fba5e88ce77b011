"""The code that the README shows, run as printed, and the files that describe the project."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import yaml

import pe_lab
from pe_lab.cli import main

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text("utf-8")


@pytest.fixture
def clone(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    shutil.copy(ROOT / "data" / "reviews.csv", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.model
@pytest.mark.filterwarnings("ignore:.*completeness gap")
def test_the_readmes_python_runs(clone):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", README, re.DOTALL):
        exec(block, names)
    assert names["e"].groups[0] == (3, 4)
    assert len(names["results"]) == 3


@pytest.mark.model
def test_the_readmes_commands_run(clone, capsys):
    commands = re.findall(r"^\./run pe-lab (.*)", README, re.MULTILINE)
    assert [main(shlex.split(command)) for command in commands] == [0, 0]
    assert "POSITIVE" in capsys.readouterr().out
    assert len(pe_lab.load_all(clone / "results.jsonl")) == 3


def test_the_version_is_the_same_everywhere():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert citation["version"] == project["version"] == pe_lab.__version__


def test_the_workflow_calls_the_ci_script():
    workflow = yaml.safe_load((ROOT / ".github" / "workflows" / "ci.yml").read_text("utf-8"))
    assert workflow["jobs"]["ci"]["steps"][-1] == {"run": ".ci/run"}


def test_the_lecturers_page_lists_every_model_that_a_lesson_can_download():
    from pe_lab.models import DEFAULT_MODEL
    from pe_lab.models.language_model import DEFAULT_LANGUAGE_MODEL

    lesson = (ROOT / "notebooks" / "11_your_own_model.ipynb").read_text("utf-8")
    base = re.search(r'BASE = \\"(.*?)\\"', lesson).group(1)
    page = (ROOT / "docs" / "lecturers.md").read_text("utf-8").split()
    assert {DEFAULT_MODEL, DEFAULT_LANGUAGE_MODEL, base} <= set(page)
