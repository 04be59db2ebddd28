#include "subject.h"

#include "testcpp/app/groups.h"
#include "testcpp/plugin/space.h"
#include "tuning_file.h"

namespace lab {

namespace fs = std::filesystem;

Subject::Subject(const Options& options, const char* program) {
  find_kernel(options, program);
  if (declared_ && !declared_->empty()) {
    const Machine machine = find_machine(*project_, kernel_.device, false);
    choose_problem(options, machine.is_cpu);
    space_ = declared_->space(machine.name, problem_.precision);
    earlier_winner_ = files_.emplace(kernel_, machine.name, problem_.precision).load(space_);
    return;
  }
  declared_.reset();
  ask_library(options);
  keep_values_that_this_shape_ignores();
  earlier_winner_ = tuning::load(space_);
  std::string pattern = fs::temp_directory_path() / "gemmlab-tuner-XXXXXX";
  if (!mkdtemp(pattern.data())) throw UsageError("cannot make the folder " + pattern);
  drafts_ = pattern;
}

Subject::~Subject() {
  if (std::error_code ignored; !drafts_.empty()) fs::remove_all(drafts_, ignored);
}

void Subject::find_kernel(const Options& options, const char* program) {
  if (options.kernels.size() != 1)
    throw UsageError("name one kernel, such as opencl/tuned, tuned or a file of yours; see --help");
  const std::string& name = options.kernels.front();
  // `make install` puts the libraries' plug-ins beside this program.
  if (const fs::path folder = folder_of(program); fs::exists(folder / "tuned.so")) {
    if (!fs::exists(folder / (name + ".so")))
      throw UsageError("no tuner for '" + name +
                       "' is installed: use tuned or opencl/tuned, or the lab's own ./tune_gemm");
    kernel_ = {.name = name,
               .libraries = {folder / (name + ".so")},
               .device = name == "tuned" ? Device::kCpu : Device::kOpenCl};
    return;
  }
  project_ = std::make_unique<Project>(program);
  std::vector<Kernel> kernels = select_kernels(*project_, {name});
  if (kernels.size() != 1) throw UsageError("'" + name + "' is several kernels; name one");
  add_sources(kernels, options.with, options.includes, options.macros);
  if (!kernels.front().source.empty()) declared_.emplace(kernels.front());
  ask_library_for(options.fixed.precision);
  if (declared_ && declared_->empty()) build_kernels(*project_, kernels);
  kernel_ = kernels.front();
}

// Of ./test_gemm's own sizes, the largest.
void Subject::choose_problem(const Options& options, bool on_cpu) {
  const std::vector<Problem> problems = problems_to_time(options, on_cpu);
  if (options.names_shapes() && problems.size() > 1) throw UsageError("a search takes one shape");
  problem_ = problems.back();
  if (problem_.flops() == 0) throw UsageError("a product with a size of 0 cannot be timed");
}

void Subject::ask_library(const Options& options) {
  if (kernel_.libraries.empty()) throw UsageError(kernel_.name + " does not build, as shown above");
  Arena unused(RegionSizes{});
  Worker worker(kernel_.libraries, unused, {});
  if (!worker.loading().passed())
    throw UsageError("cannot run " + kernel_.name + ": " + worker.loading().reason);
  choose_problem(options, kernel_.device == Device::kCpu || worker.device_is_cpu());
  Call call = describe_call(problem_);
  call.task = Task::kSpace;
  const Reply reply = worker.run(call, kCompileTimeouts * options.timeout);
  if (!reply.verdict.passed()) throw UsageError("cannot run " + kernel_.name + ": " + reply.verdict.reason);
  space_ = space_in(reply.outcome, problem_.precision);
  if (space_.kernel.empty())
    throw UsageError(
        kernel_.name +
        " declares no parameter. Declare one like this:\n  #define KC 256  // tune: 64 128 256 512");
  if (space_.parameters.empty())
    throw UsageError("at " + problem_.shape_text() + ", " + kernel_.name +
                     " uses no parameters, so there is nothing to tune; try a large square");
}

// A library offers only one choice for those. An earlier search may have tuned them on another shape.
void Subject::keep_values_that_this_shape_ignores() {
  if (std::error_code error; !fs::is_regular_file(file(), error)) return;
  tuning::Record record = tuning::Record::read(file());
  tuning::Space kept = space_;
  for (auto& [name, standard, choices] : kept.parameters) {
    if (choices.size() > 1) continue;
    std::istringstream(record.fields[tuning::Record::kParameter + name]) >> standard;
    choices = {standard};
  }
  if (tuning::Values values; tuning::fault_in(record, kept, values).empty()) space_ = kept;
}

void Subject::save(const tuning::Values& values, std::map<std::string, std::string> notes) const {
  if (files_) notes.merge(files_->owner_field());
  write_tuning_file(tuning::folder(), space_, values, notes, file().filename());
}

Build Subject::build(const tuning::Values& values) {
  if (!declared_) {
    // The library gets a candidate just as it will get the winner.
    const fs::path folder = drafts_ / std::to_string(++builds_);
    write_tuning_file(folder, space_, values);
    return {.plug_in = kernel_.libraries.front(), .environment = {{"GEMMLAB_TUNING", folder}}};
  }
  const Sources sources = declared_->with(values);
  Build build{project_->build_afresh(sources, sources.goal())};
  for (const std::string& line : project_->kept_messages()) {
    const std::size_t error = line.find("error");
    if (build.complaint.empty() && error != std::string::npos) build.complaint = line.substr(error);
  }
  return build;
}

}  // namespace lab
