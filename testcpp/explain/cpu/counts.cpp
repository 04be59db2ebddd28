#include "counts.h"

#include <cmath>

#include "testcpp/harness/progress.h"
#include "testcpp/plugin/text.h"

namespace lab {
namespace {

using Figures = std::vector<std::pair<std::string, double>>;

Figures figures_of(const Trace& trace) {
  const Counts total = trace.total_with_all_misses(), loops = trace.multiplying();
  const Traffic operands = loops.operands(),
                loaded = loops.in({kMatrixA, kMatrixB, kMatrixC, kPackedA, kPackedB});
  const auto packed_share = [&](Region packed, Region matrix) {
    return per(loops.regions[packed].loads, loops.in({packed, matrix}).loads);
  };
  Figures figures = {
      {"complete", trace.complete},
      {"traced_madds", per(total.multiply_adds(), trace.problem.flops() / 2)},
      {"instructions_per_madd", per(total.instructions, trace.multiply_adds())},
      {"strided_share", per(loaded.strided_loads, loaded.loads)},
      {"loads_per_fma", per(loaded.loads, loops.fmas())},
      {"stores_per_fma", per(loops.number_stores, loops.fmas())},
      {"spills_per_fma", per(loops.spills, loops.fmas())},
      {"packed_a_share", packed_share(kPackedA, kMatrixA)},
      {"packed_b_share", packed_share(kPackedB, kMatrixB)},
      {"a_copies", trace.copies_of(kMatrixA)},
      {"b_copies", trace.copies_of(kMatrixB)},
      {"lanes_per_fma", per(loops.multiply_adds(), loops.fmas())},
      {"bytes_per_load", per(operands.bytes_loaded, operands.loads)},
      {"working_threads", trace.working_threads()},
      {"busiest_thread_share", trace.busiest_thread_share()},
  };
  const std::pair<const char*, Traffic> regions[] = {{"a", total.regions[kMatrixA]},
                                                     {"b", total.regions[kMatrixB]},
                                                     {"c", total.regions[kMatrixC]},
                                                     {"buffers", total.buffers()}};

  for (int level = 0; level < kCacheLevels; ++level) {
    figures.emplace_back(format("l%d_bytes_per_madd", level + 1),
                         per(kLineBytes * total.all().misses[level], trace.problem.flops() / 2));
    for (const auto& [name, traffic] : regions) {
      figures.emplace_back(format("l%d_misses_%s", level + 1, name), std::round(traffic.misses[level]));
      figures.emplace_back(format("l%d_conflicts_%s", level + 1, name), std::round(traffic.conflicts[level]));
    }
  }
  return figures;
}

CsvFields start_of_row(const Kernel& kernel, const Problem& problem, const Verdict& verdict,
                       const gemmlab::Caches& caches) {
  using std::to_string;
  if (!verdict.passed()) {
    show_progress("");
    std::fprintf(stderr, "%s has no counts at %s: %s\n", kernel.name.c_str(), problem.shape_text().c_str(),
                 verdict.reason.c_str());
  }
  return {kernel.name,
          std::string(1, static_cast<char>(problem.precision)),
          problem.row_major ? "row" : "col",
          std::string(1, problem.transa),
          std::string(1, problem.transb),
          to_string(problem.m),
          to_string(problem.n),
          to_string(problem.k),
          to_string(problem.batch),
          to_string(problem.threads),
          name_of(verdict.status),
          join(split(verdict.reason, '\n'), " "),
          caches_text(caches)};
}

}  // namespace

gemmlab::Caches caches_to_model(const Options& options) {
  return options.standard_caches ? kStandardCaches : gemmlab::this_cores_caches();
}

std::string bytes_text(double bytes) {
  const char* unit = "KMGT";
  for (bytes /= 1024; bytes > 999 && unit[1]; bytes /= 1024) ++unit;
  return format("%.3g %cB", bytes, *unit);
}

std::string caches_text(const gemmlab::Caches& caches) {
  return format("L1 %s %ld-way, L2 %s %ld-way, L3 %s", bytes_text(double(caches.l1)).c_str(), caches.l1_ways,
                bytes_text(double(caches.l2)).c_str(), caches.l2_ways,
                bytes_text(double(std::max(caches.l2, caches.l3))).c_str());
}

void require_own_arithmetic(const Trace& trace) {
  const Counts total = trace.total();
  if (total.lanes_of(Work::kFma) + total.lanes_of(Work::kMultiply) < trace.multiply_adds() / 4)
    throw Untraceable("its multiply-adds are in a library, and only its own files are traced");
}

CsvFields counts_columns() {
  CsvFields columns =
      split("kernel,precision,layout,transa,transb,m,n,k,batch,threads,status,reason,caches", ',');
  for (const auto& [name, value] : figures_of({std::make_shared<Assembly>("")})) columns.push_back(name);
  return columns;
}

std::vector<CsvFields> counts_of(const Kernel& kernel, const std::vector<Problem>& problems,
                                 const Options& options, Project& project) {
  const gemmlab::Caches caches = caches_to_model(options);
  std::optional<TracedBuild> build;
  std::vector<CsvFields> rows;
  for (const Problem& problem : problems) {
    show_progress("tracing " + kernel.name + " at " + problem.shape_text());
    try {
      if (!build) build = build_traced(kernel, project);
      const Trace trace = trace_call(*build, problem, {caches, options.untrusted});
      if (trace.verdict.passed()) require_own_arithmetic(trace);
      rows.push_back(start_of_row(kernel, problem, trace.verdict, caches));
      for (const auto& [name, value] : trace.verdict.passed() ? figures_of(trace) : Figures())
        rows.back().push_back(format(value < 1e5 ? "%.5g" : "%.0f", value));
    } catch (const Untraceable& why) {
      rows.push_back(start_of_row(kernel, problem, {Status::kSkipped, why.what()}, caches));
    }
    rows.back().resize(counts_columns().size());
  }
  show_progress("");
  return rows;
}

}  // namespace lab
