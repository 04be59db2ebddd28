from itertools import combinations
from xml.etree import ElementTree

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from samples import TRIALS, peer, row, sheet

from gemmlab import charts, colours
from gemmlab.charts.canvas import Choices, render, size_text
from gemmlab.charts.clblast import PANELS
from gemmlab.results import UsageError
from gemmlab.runs import load

TWELVE = ["naive", "loop_order", "packed", "simd", "tuned", *(f"student_{i}" for i in range(6)), "a_long_name" * 9]
CLBLAST_SHAPES = [
    {"m": s.m, "n": s.n, "k": s.k, "layout": s.layout, "transa": s.transposes[0], "transb": s.transposes[1]}
    for panel in PANELS.values()
    for s in panel
]
SPEED_CHARTS = [name for name in charts.CHARTS if name not in ("heatmap", "counts")]


def everything(*kernels, **changes):
    """Enough for every chart of speeds."""
    shapes = [*CLBLAST_SHAPES[-10:], {**CLBLAST_SHAPES[-1], "threads": 2}]
    rows = [row(name, 10 + i, **shape, **changes) for shape in shapes for i, name in enumerate(kernels)]
    return rows + [peer(**shape) for shape in shapes]


def texts_in(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.fixture
def draw(save):
    return lambda name, text, **choices: charts.draw(name, load([save(text)]), Choices(**choices))


@pytest.mark.parametrize(
    ("rows", "chart"),
    [
        ([row(), peer()], "ladder"),
        ([row(k, size=s) for s in (48, 200, 1024) for k in "abc"] + [row("c", size=1024, threads=2)], "ladder"),
        ([row(size=s) for s in (48, 200)], "sizes"),
        ([make(m=m, n=n) for m, n in ((3, 9), (7, 2)) for make in (row, peer)], "ratios"),
        ([row(threads=t) for t in (1, 2)], "threads"),
        ([row(**shape) for shape in CLBLAST_SHAPES], "clblast"),
        ([row(size=s, status="wrong") for s in (48, 200)], "ladder"),
    ],
)
def test_picks_the_chart_that_suits(rows, chart, save):
    assert charts.suitable(load([save(sheet(*rows))]))[0] == chart


@pytest.mark.parametrize("name", SPEED_CHARTS)
def test_twelve_kernels_leave_the_data_and_the_labels_clear(name, draw):
    figure = draw(name, sheet(*everything(*TWELVE)))
    renderer = FigureCanvasAgg(figure).get_renderer()
    legends = [axes.get_legend() for axes in figure.axes if axes.get_legend()]
    parts = [*figure.axes, *legends, *figure.texts, *(text for axes in figure.axes for text in axes.texts)]
    boxes = [part.get_window_extent(renderer) for part in parts]
    boxes += [axes.xaxis.get_tightbbox(renderer) for axes in figure.axes]
    assert not [pair for pair in combinations(boxes, 2) if pair[0].fully_overlaps(pair[1])]


@pytest.mark.parametrize("name", SPEED_CHARTS)
def test_names_stay_text_and_a_failure_is_no_speed(name, save, plot):
    odd = ["_hidden", r"$\frac{$", "<b>&amp;", "bell\a"]
    failing = [{**r, "gflops": 77777} for r in everything("broken", status="wrong") if r["role"] != "peer"]
    texts = "\n".join(texts_in(plot(save(sheet(*everything(*odd), *failing)), "--chart", name)))
    assert all(kernel.rstrip("\a") in texts for kernel in odd)
    assert "FAILED (wrong)" in texts
    assert "777" not in texts
    assert "70000" not in texts


@pytest.mark.parametrize("name", SPEED_CHARTS)
def test_a_kernel_keeps_its_colour(name, draw):
    for kernels in (["mine"], ["simd", "other", "mine"]):
        axes = draw(name, sheet(*everything(*kernels))).axes[-1]
        drawn = [line.get_color() for line in axes.lines] + [to_hex(bar.get_facecolor()) for bar in axes.patches]
        assert colours.colour_of("mine").lower() in [colour.lower() for colour in drawn]


def test_twelve_kernels_differ_in_grey_print():
    assert len(set(colours.markers_for(TWELVE).values())) == 12


def test_sizes_use_k_and_m():
    assert [size_text(size) for size in (1000, 1024, 1536, 2052, 1 << 22)] == ["1000", "1K", "1.5K", "2052", "4M"]


def test_the_ladders_gain_passes_over_a_failure(draw):
    rows = [row("a", 2), row("b", status="crash"), row("c", 7), peer()]
    (axes,) = draw("ladder", sheet(*rows)).axes
    assert [bar.get_width() for bar in axes.patches] == [2, 7, 100]
    assert [text.get_text() for text in axes.texts][2:] == [
        "2.00",
        "",
        "FAILED (crash)",
        "7.00",
        "3.50x",
        "100.0",
        "peer",
    ]


def test_the_cpu_and_the_gpu_get_a_ladder_each(draw):
    rows = [row(), row("cuda/naive", machine="Card"), peer("cuBLAS", machine="Card")]
    figure = draw("ladder", sheet(*rows))
    assert [len(axes.patches) for axes in figure.axes] == [1, 2]
    assert "DIFFERENT" not in figure.texts[0].get_text()


def test_different_machines_are_labelled(save, plot):
    texts = texts_in(plot(save(sheet(row()), "a.csv"), save(sheet(row(machine="Other")), "b.csv")))
    assert {"These runs are from DIFFERENT MACHINES.", "packed (b, Other)"} <= set(texts)


def test_effective_rates_are_labelled(save, plot):
    rows = [row(name, method=name) for name in ("plain", "effective", "normwise")]
    svg = plot(save(sheet(*rows, columns=tuple(rows[0])), "a.csv"))
    assert "Effective rate (2mnk over time): effective, normwise" in texts_in(svg)


def test_an_unknown_machine_is_not_called_different(save, plot, capsys):
    svg = plot(save(sheet(row()), "a.csv"), save(sheet(row(machine="")), "b.csv"))
    assert "b: Machine not recorded" in svg
    assert "DIFFERENT" not in svg + capsys.readouterr().out


def test_two_kernels_of_one_colour_differ_in_their_dashes(draw):
    (axes,) = draw("sizes", sheet(*everything("tuned", "libgemmlab"))).axes
    first, second, *_ = axes.lines
    assert first.get_color() == second.get_color()
    assert first.get_linestyle() != second.get_linestyle()


def test_the_roofline_places_points_and_ridges(draw):
    (axes,) = draw("roofline", sheet(row(size=64), row(size=128))).axes
    points, _, _, memory = axes.lines
    assert list(points.get_xdata()) == [4, 8]  # 2 n^3 flops over 4 n^2 doubles
    assert list(memory.get_xydata()[-1]) == [140.5 / 40, 140.5]


def traced(*rows):
    return sheet(*rows, columns=[*list(row())[:10], "l2_bytes_per_madd"])


def test_the_roofline_places_a_traced_kernel_by_its_traffic(save):
    speeds = save(sheet(row("naive", 1, 128), row("naive", 2, 64), row("packed", 16, 128), peer(size=128)), "a.csv")
    rows = [row("naive", size=128, l2_bytes_per_madd=8), row("packed", size=128, l2_bytes_per_madd=0.25)]
    counts = save(traced(*rows, row("tuned", size=128, status="skipped")), "counts.csv")
    for files in ([speeds, counts], [counts, speeds]):
        (axes,) = charts.draw("roofline", load(files), Choices()).axes
        assert [line.get_xydata().tolist() for line in axes.lines[:3]] == [[[0.25, 1]], [[8, 16]], [[8, 100]]]
        assert [line.get_markerfacecolor() == "none" for line in axes.lines[:3]] == [False, False, True]
    with pytest.raises(UsageError, match="has counts but no speeds"):
        load([counts])


def test_each_run_keeps_its_own_trace(save):
    files = []
    for day, traffic in (("before", 8), ("after", 1)):
        files += [save(sheet(row()), f"{day}.csv"), save(traced(row(l2_bytes_per_madd=traffic)), f"{day}-counts.csv")]
    assert [(r.run, r.traced_bytes) for r in load(files).rows] == [("before", 8), ("after", 1)]


def test_simulated_rows_are_drawn_as_counts_and_never_as_speeds(save):
    def simulated(kernel, sectors, **changes):
        counts = {"global_load_requests": 1024, "global_load_sectors": sectors, "bank_conflicts": 30}
        more = {"shared_load_wavefronts": 100, "shared_store_wavefronts": 20, "simulated": "yes", "seconds": ""}
        return row(kernel, "", **counts, **more, **changes)

    rows = [simulated("first.cu", 16384), simulated("second.cu", 4096), simulated("racy.cu", 1, status="wrong")]
    results = load([save(sheet(*rows, columns=list(rows[0])))])
    assert charts.suitable(results) == ["counts"]
    figure = charts.draw("counts", results, Choices())
    widths = [[bar.get_width() for bar in axes.patches] for axes in figure.axes]
    assert widths[:4] == [[2, 0.5], [0, 0], [16, 4], [0.25, 0.25]]
    texts = texts_in(render(figure, "svg"))
    assert "FAILED (wrong)" in [(text or "").strip() for text in texts]
    assert not any("FLOP" in (text or "") for text in texts)


def test_the_heat_map_shows_the_best_the_invalid_and_the_untried(draw):
    (axes,) = draw("heatmap", TRIALS).axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("MC", "KC")
    assert axes.images[0].get_array().tolist() == [[61.5, None, None], [None, 72.5, None], [None, None, None]]
    assert axes.lines[0].get_xydata().tolist() == [[2, 2]]
    (axes,) = draw("heatmap", TRIALS, parameters=("NC", "MC")).axes
    assert axes.images[0].get_array().tolist() == [[50, 61.5], [72.5, None], [None, None]]


@pytest.mark.parametrize(
    "text",
    [
        sheet(row(size=0), row(size=8)),
        sheet(row(size=0, gflops=0)),
        sheet(row(size="", status="pass", gflops="", seconds="")),
        sheet(row(status="build-error", gflops=""), peer(), peer(size=8)),
        sheet(row(spread=5), row(size=2147483647, gflops=1e-9)),
        "\n".join(line.rsplit(",", 2)[0] for line in TRIALS.splitlines()),
        TRIALS.replace("pass", "invalid"),
    ],
)
def test_draws_thin_data(text, save, plot):
    assert "<img" in plot(save(text), "--log", output="report.html")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("roofline", sheet(row(l1_gbs="", memory_gbs="")), "needs the columns"),
        ("threads", sheet(row()), "several thread counts"),
        ("counts", sheet(row()), "needs the simulator"),
        ("ratios", sheet(row()), "needs a peer"),
        ("clblast", sheet(row()), "--suite clblast"),
        ("heatmap", sheet(row()), "needs the tuner's trials"),
        ("sizes", TRIALS, "only a heat map"),
        ("ladder", sheet(*(row(f"k{i}") for i in range(65))), "holds 64 kernels"),
    ],
)
def test_says_what_a_chart_lacks(name, text, message, draw):
    with pytest.raises(UsageError, match=message):
        draw(name, text)
