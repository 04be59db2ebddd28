#include "table.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "testcpp/harness/problem/sizes.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

constexpr std::size_t kMostBlocks = 6;

using Figures = std::vector<double>;  // one for each measurement where there is one

double geometric_mean(const Figures& figures) {
  double logs = 0;
  for (const double figure : figures) logs += std::log(figure);
  return std::exp(logs / double(figures.size()));
}

double best_peer_rate(const std::vector<Entrant>& entrants, const Measurement& measurement) {
  double best = 0;
  for (std::size_t index = 0; index < entrants.size(); ++index) {
    if (entrants[index].kernel.peer) best = std::max(best, measurement.results[index].flops_rate);
  }
  return best;
}

std::string rate_text(double flops_rate) {
  const double gflops = flops_rate / 1e9;
  return format("%.*f", gflops < 10 ? 2 : gflops < 1000 ? 1 : 0, gflops);
}

std::string ratio_text(double ratio) { return format(ratio < 0.1 ? "%.3fx" : "%.2fx", ratio); }
std::string mean_ratio_text(const Figures& ratios) {
  return ratios.empty() ? "" : ratio_text(geometric_mean(ratios));
}

std::string short_shape(const Problem& problem) {
  return size_text(problem) + format(" %c%c", problem.transa, problem.transb) +
         (problem.row_major ? " row" : "");
}

int column_width(const Entrant& entrant) { return std::max(8, static_cast<int>(entrant.kernel.name.size())); }

std::string verdict_text(const Entrant& entrant, Status status) {
  return status == Status::kPass && entrant.method() == Method::kNormwise ? "normwise" : verdict_text(status);
}

void print_method_notes(const std::vector<Entrant>& entrants, bool timed) {
  for (const Entrant& entrant : entrants) {
    const char* name = entrant.kernel.name.c_str();
    if (entrant.method() == Method::kPlain || !entrant.verdict.passed()) continue;
    if (timed)
      std::printf("\nThe rate of %s is effective: 2mnk over its time, though it does other arithmetic.\n",
                  name);
    if (entrant.method() == Method::kNormwise) {
      std::printf(
          "%s%s passes only a normwise error bound: the badly scaled and the exact checks were left out.\n",
          timed ? "" : "\n", name);
    }
  }
}

}  // namespace

std::string verdict_text(Status status) {
  if (status == Status::kPartial) return "pass*";
  std::string text = name_of(status);
  if (is_failure(status)) std::transform(text.begin(), text.end(), text.begin(), ::toupper);
  return text;
}

void print_trimmed(std::string line) {
  line.erase(line.find_last_not_of(' ') + 1);
  std::puts(line.c_str());
}

Table::Table(const std::vector<Entrant>& entrants, const std::vector<Problem>& problems)
    : entrants_(entrants), compact_(problems.size() > kMostBlocks) {
  for (const Entrant& entrant : entrants)
    name_width_ = std::max(name_width_, int(entrant.kernel.name.size()));
  for (const Problem& problem : problems)
    shape_width_ = std::max(shape_width_, int(short_shape(problem).size()));
}

void Table::add(const Measurement& measurement) {
  measurements_.push_back(measurement);
  if (compact_) {
    print_line(measurement);
  } else {
    const int threads = measurement.problem.threads;
    print_block(measurement.problem.shape_text() + (threads > 1 ? format(", %d threads", threads) : ""),
                {measurement});
  }
  std::fflush(stdout);
}

void Table::finish() const {
  if (compact_) print_block(format("Geometric means over %zu shapes", measurements_.size()), measurements_);
  const auto has_partial = [](const Measurement& measurement) {
    return std::any_of(measurement.results.begin(), measurement.results.end(),
                       [](const Result& r) { return r.status == Status::kPartial; });
  };
  if (std::any_of(measurements_.begin(), measurements_.end(), has_partial)) {
    std::puts(
        "\n* Too slow for the time budget, so run on fewer columns of B and C. --budget SECONDS allows "
        "more.");
  }
  const auto accelerate_passes_peak = [&](const Measurement& measurement) {
    for (std::size_t index = 0; index < entrants_.size(); ++index) {
      if (entrants_[index].kernel.name == kAccelerate &&
          measurement.results[index].flops_rate > measurement.peak_flops)
        return true;
    }
    return false;
  };
  if (std::any_of(measurements_.begin(), measurements_.end(), accelerate_passes_peak))
    std::puts(
        "\n^ Accelerate multiplies on the chip's matrix unit, and so passes the cores' peak. No rung uses "
        "that unit.");
  const auto any_withheld = [&](Withheld why) {
    return std::any_of(measurements_.begin(), measurements_.end(), [=](const Measurement& measurement) {
      return std::any_of(measurement.results.begin(), measurement.results.end(),
                         [=](const Result& r) { return r.withheld == why; });
    });
  };
  if (any_withheld(Withheld::kBusy))
    std::puts(
        "\nThe machine was too busy: other programs took the CPU in most turns. The figures that this "
        "spoiled,\n"
        "and any advice from them, are left out. The verdicts stand. Run it again when the machine is idle.");
  if (any_withheld(Withheld::kUnoptimised))
    std::puts(
        "\nA build at -O0 or -Og, or with a sanitizer, is checked, but its speed means nothing. For "
        "figures,\n"
        "run make again without those flags. To debug a kernel, --debug needs no flags.");
  print_method_notes(entrants_, true);
}

void Table::print_line(const Measurement& measurement) const {
  if (measurements_.size() == 1) {
    std::string header = format("\n  %-*s", shape_width_, "GFLOP/s");
    for (const Entrant& entrant : entrants_)
      header += format(" %*s ", column_width(entrant), entrant.kernel.name.c_str());
    print_trimmed(header);
  }
  std::string line = format("  %-*s", shape_width_, short_shape(measurement.problem).c_str());
  for (std::size_t index = 0; index < entrants_.size(); ++index) {
    const Result& result = measurement.results[index];
    const std::string cell = result.samples > 0                   ? rate_text(result.flops_rate)
                             : result.withheld == Withheld::kBusy ? "busy"
                                                                  : verdict_text(result.status);
    line += format(" %*s%c", column_width(entrants_[index]), cell.c_str(),
                   result.status == Status::kPartial ? '*' : ' ');
  }
  print_trimmed(line);
}

void Table::print_block(const std::string& title, const std::vector<Measurement>& measurements) const {
  const bool on_card = timed_on_device(entrants_.front().kernel.device);
  const auto print_row = [&](std::vector<std::string> cells) {
    if (cells.size() > 7) {  // the last three columns are not always wanted
      if (!on_card) cells.resize(8);
      if (!compact_) cells.erase(cells.begin() + 7);
    }
    constexpr int kWidths[] = {-11, 8, 7, 8, 8, 13, 12, 12, 12};
    std::string line = format("  %-*s ", name_width_, cells.front().c_str());
    for (std::size_t cell = 1; cell < cells.size(); ++cell)
      line += format(" %*s", kWidths[cell - 1], cells[cell].c_str());
    print_trimmed(line);
  };
  Figures peaks;
  for (const Measurement& measurement : measurements) peaks.push_back(measurement.peak_flops);
  std::printf("\n%s (measured peak %s GFLOP/s)\n", title.c_str(), rate_text(geometric_mean(peaks)).c_str());
  print_row({"kernel", "verdict", "GFLOP/s", "spread", "of peak", "gain", "vs best peer", "worst shape",
             "over floor", "copies"});

  for (std::size_t index = 0; index < entrants_.size(); ++index) {
    const Kernel& kernel = entrants_[index].kernel;
    Status status = Status::kPass;
    Withheld withheld = Withheld::kNo;
    Figures rates, shares, spreads, gains, ratios, over_floor, copies;
    for (const Measurement& measurement : measurements) {
      const Result& result = measurement.results[index];
      status = std::max(status, result.status);
      withheld = std::max(withheld, result.withheld);
      if (result.flops_rate == 0) continue;
      rates.push_back(result.flops_rate);
      shares.push_back(result.flops_rate / measurement.peak_flops);
      spreads.push_back(result.spread);
      over_floor.push_back(measurement.problem.flops() / result.flops_rate / measurement.floor_seconds);
      copies.push_back(result.copy_seconds);
      const double previous = index > 0 && !kernel.peer ? measurement.results[index - 1].flops_rate : 0;
      if (previous > 0) gains.push_back(result.flops_rate / previous);
      if (const double best = best_peer_rate(entrants_, measurement); best > 0)
        ratios.push_back(result.flops_rate / best);
    }
    if (rates.empty() || (status > Status::kPartial && rates.size() < measurements.size())) {
      const char* why = withheld == Withheld::kBusy          ? "not timed: the machine was busy"
                        : withheld == Withheld::kUnoptimised ? "not timed: built for debugging"
                                                             : "";
      print_row({kernel.name, verdict_text(entrants_[index], status), why});
      continue;
    }
    const double rate = geometric_mean(rates);
    const double spread = std::accumulate(spreads.begin(), spreads.end(), 0.0) / double(spreads.size());
    print_row({kernel.name, verdict_text(entrants_[index], status), rate_text(rate),
               format("%.1f%%", 100 * spread),
               format("%.1f%%%s", 100 * geometric_mean(shares),
                      kernel.name == kAccelerate && geometric_mean(shares) > 1 ? "^" : ""),
               kernel.peer ? "(peer)" : mean_ratio_text(gains), mean_ratio_text(ratios),
               ratios.empty() ? "" : ratio_text(*std::min_element(ratios.begin(), ratios.end())),
               mean_ratio_text(over_floor), format("%.2f ms", 1e3 * geometric_mean(copies))});
  }
}

void print_verdicts(const std::vector<Entrant>& entrants) {
  std::size_t width = 0;
  for (const Entrant& entrant : entrants) width = std::max(width, entrant.kernel.name.size());
  std::puts("");
  for (const Entrant& entrant : entrants) {
    std::printf("  %-*s  %s\n", int(width), entrant.kernel.name.c_str(),
                verdict_text(entrant, entrant.verdict.status).c_str());
  }
  print_method_notes(entrants, false);
}

void print_parts(const std::vector<Entrant>& entrants, bool always) {
  const char* gap = "\n";
  for (const Entrant& entrant : entrants) {
    if (!entrant.parts || !(always || entrant.failed())) continue;
    std::vector<std::string> verdicts;
    std::string reasons;
    for (std::size_t part = 0; part < kPartNames.size(); ++part) {
      const Verdict& verdict = entrant.parts->verdicts[part];
      const std::string name = kPartNames[part];
      verdicts.push_back(name + " " +
                         (verdict.status == Status::kSkipped ? "not given" : verdict_text(verdict.status)));
      if (is_failure(verdict.status)) reasons += "  " + name + ": " + indented(verdict.text(), "    ") + "\n";
    }
    std::printf("%sParts of %s (%d x %d): %s\n%s", std::exchange(gap, ""), entrant.kernel.name.c_str(),
                entrant.parts->a.height, entrant.parts->b.height, join(verdicts, ", ").c_str(),
                reasons.c_str());
  }
}

void print_reasons(const std::vector<Entrant>& entrants) {
  for (const Entrant& entrant : entrants) {
    const Verdict& verdict = entrant.final_verdict();
    if (verdict.passed()) continue;
    const Multiples& tile = entrant.interface.multiples;
    std::string report = entrant.diagnosis ? entrant.diagnosis->report : verdict.text();
    if (entrant.failed_contract)
      report +=
          "\nIt is timed only where " + entrant.interface.multiples_text() +
          format(", as with --sizes %td.", round_up(1000, std::lcm(std::lcm(tile[0], tile[1]), tile[2])));
    if (entrant.failed_contract && is_failure(entrant.verdict.status))
      report += "\nEven so, it failed at " + entrant.verdict.problem.value_or(Problem()).shape_text() +
                ":\n" + entrant.verdict.reason;
    std::printf("\n%s: %s\n  %s\n", entrant.kernel.name.c_str(), verdict_text(verdict.status).c_str(),
                indented(report, "  ").c_str());
  }
}

}  // namespace lab
