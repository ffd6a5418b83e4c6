import pytest

from benchmarks.doubtful_replies import SORTS, TOOLS
from benchmarks.tasks import REPORT, TUNE
from benchmarks.workspace import KITS, Workspace
from tests.support.scanning import outcome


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


@pytest.mark.parametrize(("sort", "kind"), [("shown", "whether"), ("meant", "whether"), ("unclear", "how")])
def test_each_doubtful_reply_raises_its_doubt(sort, kind):
    doubts = {each.reply: outcome([each.reply], TOOLS).doubt for each in SORTS[sort]}
    assert [reply for reply, doubt in doubts.items() if not doubt or doubt.kind.value != kind] == []
    assert len(doubts) == 30
