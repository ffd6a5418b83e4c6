from benchmarks.load import run


def test_concurrent_replies_are_right_and_nothing_leaks():
    first, last = run(requests=400, batches=2, concurrency=100)
    assert last["files"] <= first["files"] + 2
    assert last["tasks"] <= first["tasks"] + 2
    assert last["MiB"] < first["MiB"] + 30
