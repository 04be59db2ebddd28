import pytest
from samples import CLBLAST, peer, row, sheet

from gemmlab.compare import comparisons
from gemmlab.runs import BestPeers, load, series_of


@pytest.fixture
def rows_of(save):
    return lambda **files: load([save(sheet(*rows), name + ".csv") for name, rows in files.items()]).rows


@pytest.mark.parametrize(
    ("new", "verdict"),
    [
        (row(gflops=102), "within the noise"),
        (row(gflops=104), "FASTER"),
        (row(gflops=96), "SLOWER"),
        (row(gflops=110, spread=0.06), "within the noise"),
        (row(gflops=110, peak_gflops=155), "within the noise"),
        (row(gflops=110, peak_gflops=155, machine="Other"), "FASTER"),
        (row(gflops=200, spread=""), "noise unknown"),
        (row(gflops=200, status="wrong"), "not compared"),
        (row(size=65), "no shape in common"),
    ],
)
def test_judges_a_difference(new, verdict, rows_of):
    (table,) = comparisons(rows_of(old=[row(gflops=100)], new=[new]))
    (line,) = table.lines
    assert line[-1].startswith(verdict)
    assert ("DIFFERENT MACHINES" in table.title) == (new["machine"] == "Other")


def test_classmates_kernels_are_compared_though_their_names_differ(rows_of):
    (table,) = comparisons(rows_of(ann=[row("slow", 1), row("mine", 20), peer()], bo=[row("gemm", 30), peer()]))
    assert [(line[0], line[4]) for line in table.lines] == [("OpenBLAS", "+0.0%"), ("mine -> gemm", "+50.0%")]


def test_labels_name_the_run_and_the_machine_only_where_they_differ(rows_of):
    def labels(**files):
        return [series.label for series in series_of(rows_of(**files))]

    assert labels(one=[row()], two=[row(threads=2)]) == ["packed"]
    assert labels(old=[row()], new=[row()]) == ["packed (old)", "packed (new)"]
    assert labels(a=[row()], b=[row(machine="Intel(R) Xeon(R) CPU @ 2GHz")]) == [
        "packed (a, Acme 9)",
        "packed (b, Intel Xeon)",
    ]


def test_files_of_one_name_stay_apart(save):
    rows = load([save(sheet(row()), "ann/results.csv"), save(sheet(row()), "bo/results.csv")]).rows
    assert [r.run for r in rows] == ["ann/results.csv", "bo/results.csv"]


def test_a_kernel_that_fails_late_loses_its_earlier_speeds(rows_of):
    rows = rows_of(run=[row(), row(size=128, status="crash", gflops=""), peer()])
    assert [(r.status, r.gflops) for r in rows] == [("crash", None), ("crash", None), ("pass", 100)]


def test_repeats_become_a_median_and_a_spread(rows_of):
    (only,) = rows_of(run=[row(gflops=speed) for speed in (90, 100, 110, 80, 500)])
    assert (only.gflops, only.spread) == (100, pytest.approx(0.1))


def test_a_ratio_is_to_the_best_peer_on_that_shape_in_that_run(rows_of):
    first = [row(gflops=50), peer("A", 100), peer("B", 20), row(gflops=50, size=8), peer("A", 5, 8), peer("B", 25, 8)]
    rows = rows_of(first=first, second=[peer("A", 1000)])
    assert BestPeers(rows).ratios(series_of(rows)[0]) == [0.5, 2]


def test_clblasts_output_joins_the_gpus_results(save):
    ours = sheet(row(), row("cuda/tuned", precision="s", machine="Card"))
    *_, theirs = load([save(ours), save(CLBLAST, "client.txt")]).rows
    assert (theirs.setting.gpu, theirs.setting.precision) == (True, "s")
