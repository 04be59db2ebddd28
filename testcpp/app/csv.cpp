#include "csv.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "testcpp/plugin/text.h"

namespace lab {
namespace {

constexpr char kHeader[] =
    "kernel,precision,layout,transa,transb,m,n,k,threads,status,seconds,gflops,"
    "spread,samples,batch,beta,timed_n,role,version,peak_gflops,machine,reference,seed,copy_seconds,"
    "floor_seconds,l1_gbs,l2_gbs,l3_gbs,memory_gbs,compiler,command,"
    "cause,diagnosis,pack_a,pack_b,micro_kernel,macro_kernel,mr,nr,a_panels,b_panels,signature,method,"
    "threads_at_once,simulated,global_load_requests,global_load_sectors,global_load_bytes,global_store_"
    "requests,"
    "global_store_sectors,shared_load_requests,shared_load_wavefronts,shared_load_bytes,shared_store_"
    "requests,"
    "shared_store_wavefronts,shared_store_bytes,bank_conflicts,barriers,tensor_multiply_adds,async_copy_"
    "bytes,"
    "overlapped_bytes\n";

constexpr const char* kSignatures[] = {"full", "strided", "square"};
constexpr const char* kMethods[] = {"plain", "effective", "normwise"};

UsageError cannot_write(const std::string& path, const std::string& why) {
  return UsageError{"cannot write the CSV file '" + path + "': " + why};
}

std::string if_known(double value) { return value > 0 ? format("%.6g", value) : ""; }

// Empty on the shapes that a kernel passed before it failed.
std::string cause_fields(const Entrant& entrant, const Result& result) {
  if (!is_failure(result.status)) return ",";
  if (!entrant.diagnosis) return "," + csv_text(join(split(entrant.verdict.text(), '\n'), " "));
  return entrant.diagnosis->cause + "," + csv_text(entrant.diagnosis->summary);
}

std::string part_fields(const Entrant& entrant) {
  if (!entrant.parts) return ",,,,,,,";
  std::string fields;
  for (const Verdict& verdict : entrant.parts->verdicts) fields += format("%s,", name_of(verdict.status));
  const Panels &a = entrant.parts->a, &b = entrant.parts->b;
  return fields +
         format("%d,%d,%s,%s", a.height, b.height, a.by_rows ? "row" : "col", b.by_rows ? "row" : "col");
}

// Atomics count as stores.
std::string simulator_fields(const Entrant& entrant, const Result& result) {
  const GpuCounts counts = result.counts.value_or(GpuCounts());
  const auto& [loads, plain_stores, shared_loads, shared_stores, atomics] = counts.totals;
  AccessCounts stores = plain_stores;
  stores += atomics;
  std::string fields = entrant.kernel.device == Device::kSimulated ? "yes" : "";
  for (const std::int64_t count :
       {loads.requests, loads.transactions, loads.bytes, stores.requests, stores.transactions,
        shared_loads.requests, shared_loads.transactions, shared_loads.bytes, shared_stores.requests,
        shared_stores.transactions, shared_stores.bytes, counts.bank_conflicts(), counts.launches.barriers,
        counts.launches.tensor_multiply_adds, counts.launches.async_copy_bytes,
        counts.launches.overlapped_bytes})
    fields += "," + (result.counts ? std::to_string(count) : "");
  return fields;
}

// From `role` on.
std::string last_fields(const Entrant& entrant, const Measurement& measurement, const Result& result,
                        const Conditions& conditions) {
  const Kernel& kernel = entrant.kernel;
  const auto gbs = [&](int level) { return if_known(conditions.bandwidths[level] / 1e9); };
  return join({kernel.peer ? "peer" : "kernel",
               csv_text(entrant.version()),
               if_known(measurement.peak_flops / 1e9),
               csv_text(conditions.machine),
               csv_text(conditions.reference),
               std::to_string(conditions.seed),
               if_known(result.copy_seconds),
               if_known(measurement.floor_seconds),
               gbs(0),
               gbs(1),
               gbs(2),
               gbs(3),
               csv_text(kernel.peer ? "" : kernel.compiler),
               csv_text(conditions.command),
               cause_fields(entrant, result),
               part_fields(entrant),
               kSignatures[int(entrant.interface.signature)],
               kMethods[int(entrant.method())],
               if_known(result.threads_at_once),
               simulator_fields(entrant, result)},
              ",") +
         "\n";
}

}  // namespace

std::string csv_text(const std::string& text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0;
  if (!formula && text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  std::string quoted = formula ? "\"'" : "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string Csv::results_header() { return kHeader; }

Csv::Csv(std::string path, std::string header) : path_(std::move(path)), header_(std::move(header)) {
  namespace fs = std::filesystem;
  if (path_.empty()) return;
  std::error_code error;
  const fs::file_status status = fs::status(path_, error);
  if (fs::is_directory(status)) throw cannot_write(path_, "it is a folder");
  // `--csv mine.cpp`, with the file's name forgotten, must not destroy the kernel.
  if (fs::is_regular_file(status) && !lower_case(path_).ends_with(".csv") && !path_.starts_with("/dev/")) {
    std::string line;
    if (std::getline(std::ifstream(path_), line) && !line.starts_with("kernel,")) {
      throw cannot_write(path_, "it exists and is not a CSV file");
    }
  }
  if (!std::ofstream(path_, std::ios::app)) throw cannot_write(path_, std::strerror(errno));
  if (!fs::exists(status)) fs::remove(fs::canonical(path_));
  if (fs::is_character_file(status)) write("");  // a device holds nothing to lose, and may refuse data
}

void Csv::write(const std::string& rows) {
  if (path_.empty()) return;
  if (!file_.is_open()) {
    file_.open(path_);
    file_ << header_;
  }
  if (!(file_ << rows << std::flush)) throw cannot_write(path_, std::strerror(errno));
}

void Csv::add(const Measurement& measurement, const std::vector<Entrant>& entrants,
              const Conditions& conditions) {
  using std::to_string;
  const Problem& problem = measurement.problem;
  for (std::size_t index = 0; index < entrants.size(); ++index) {
    const Result& result = measurement.results[index];
    const auto measured = [&](double value) { return result.samples > 0 ? format("%.6g", value) : ""; };
    write(join({csv_text(entrants[index].kernel.name),
                {static_cast<char>(problem.precision)},
                problem.row_major ? "row" : "col",
                {problem.transa},
                {problem.transb},
                to_string(problem.m),
                to_string(problem.n),
                to_string(problem.k),
                to_string(problem.threads),
                name_of(result.status),
                result.timed_n < problem.n ? "" : measured(result.seconds),
                measured(result.flops_rate / 1e9),
                measured(result.spread),
                to_string(result.samples),
                to_string(problem.batch),
                format("%g", problem.beta.real()),
                result.samples > 0 ? to_string(result.timed_n) : "",
                last_fields(entrants[index], measurement, result, conditions)},
               ","));
  }
}

void Csv::add_verdicts(Precision precision, const std::vector<Entrant>& entrants,
                       const Conditions& conditions) {
  for (const Entrant& entrant : entrants) {
    write(csv_text(entrant.kernel.name) +
          format(",%c,,,,,,,,%s,,,,0,,,,", static_cast<char>(precision), name_of(entrant.verdict.status)) +
          last_fields(entrant, {}, {entrant.verdict.status}, conditions));
  }
}

}  // namespace lab
