import re
from pathlib import Path


def test_the_example_runs_and_keeps_its_promise(capsys):
    readme = (Path(__file__).parents[1] / "README.md").read_text("utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1], names)
    assert 0 < names["result"].gap < names["known"].guarantee(100_000)
    assert "nothing to tune" in capsys.readouterr().out
