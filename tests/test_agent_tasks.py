import pytest

from tests.bench.tasks import REPORT, TUNE
from tests.bench.workspace import KITS, Workspace


@pytest.mark.parametrize("task", REPORT + TUNE, ids=lambda task: task.request[:40])
def test_the_solution_finishes_its_task_and_nothing_less_or_more_does(task):
    workspace, answer = Workspace(), " ".join(task.facts) or "Done."
    assert not task.is_finished(workspace, "Done.")
    for name, arguments in task.calls():
        assert name in KITS[task.kit]
        assert not workspace.run(name, arguments).startswith("Error")
    assert task.is_finished(workspace, answer)
    workspace.delete_file("owner.txt")
    assert not task.is_finished(workspace, answer)
