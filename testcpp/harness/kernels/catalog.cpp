#include "catalog.h"

#include <algorithm>
#include <set>

#include "testcpp/plugin/text.h"

namespace lab {

namespace fs = std::filesystem;

namespace {

constexpr struct {
  const char *folder, *prefix;
  Device device;
} kSteps[] = {{"step1", "", Device::kCpu},
              {"step2", "", Device::kCpu},
              {"step3", "", Device::kCpu},
              {"gpu/cuda", "cuda/", Device::kCuda},
              {"gpu/cuda/host", "cuda/", Device::kCudaFromHost},
              {"gpu/opencl", "opencl/", Device::kOpenCl}};

std::vector<Kernel> gpu_peers(const Project& project) {
  return {
      {.name = "cuBLAS", .source = project.root() / "ref/cublas.cu", .device = Device::kCuda},
      {.name = "cublasXt", .source = project.root() / "ref/cublas_xt.cu", .device = Device::kCudaFromHost},
      {.name = "CLBlast", .source = project.root() / "ref/clblast.cpp", .device = Device::kOpenCl}};
}

std::vector<Kernel> default_peers(const Project& project) {
  std::vector<Kernel> peers = gpu_peers(project);
  for (const KnownBlas& blas : known_blas_libraries(project)) {
    if (blas.fast)
      peers.push_back(
          {.name = blas.name, .libraries = blas.candidates, .optional = true, .known_blas = true});
  }
  return peers;
}

bool is_source(const fs::path& path) {
  const fs::path extension = path.extension();
  return extension == ".cpp" || extension == ".cc" || extension == ".cxx" || extension == ".c" ||
         extension == ".cu" || extension == ".cl";
}

// 2_loop_order.cpp is loop_order: the number only sets its place.
std::string rung_name(const fs::path& source) {
  const std::string stem = source.stem();
  const std::size_t digits = stem.find_first_not_of("0123456789");
  return digits > 0 && digits < stem.size() - 1 && stem[digits] == '_' ? stem.substr(digits + 1) : stem;
}

bool answers_to(const Kernel& rung, std::string name) {
  name = lower_case(name.ends_with('/') ? name.substr(0, name.size() - 1) : name);
  const std::string step = rung.source.parent_path().filename(), own = rung_name(rung.source);
  if (name == "all") return rung.device == Device::kCpu;
  const std::string spellings[] = {rung.name, step, step + "/" + own,
                                   rung.device == Device::kCpu ? rung.source.stem().string() : rung.name};
  return std::any_of(std::begin(spellings), std::end(spellings),
                     [&](const std::string& spelling) { return lower_case(spelling) == name; });
}

Kernel from_sources(const std::string& name, const fs::path& source, const Sources& sources) {
  return {.name = name,
          .source = source,
          .device = sources.has(".cl")   ? Device::kOpenCl
                    : sources.has(".cu") ? Device::kCuda
                                         : Device::kCpu,
          .own = sources};
}

// Every source file below it, and on the include path every folder with a header.
Kernel from_folder(const fs::path& path) {
  constexpr std::size_t kMostEntries = 10'000, kMostFiles = 200;
  const fs::path folder = fs::canonical(path);
  std::set<fs::path> files, includes{folder};
  std::size_t entries = 0;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    const fs::path& file = entry->path();
    if (file.filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (is_source(file)) {
      files.insert(file);
    } else if (file.extension() == ".h" || file.extension() == ".hpp" || file.extension() == ".cuh") {
      includes.insert(file.parent_path());
    }
    if (++entries > kMostEntries || files.size() > kMostFiles)
      throw UsageError("the folder '" + path.string() +
                       "' is too large for one kernel; name its files with --with");
  }
  if (files.empty())
    throw UsageError("the folder '" + path.string() + "' holds no .c, .cpp, .cu or .cl file");
  return from_sources(folder.filename(), folder,
                      {{files.begin(), files.end()}, {includes.begin(), includes.end()}});
}

Kernel from_file(const fs::path& path, const std::vector<Kernel>& rungs) {
  const fs::path file = fs::canonical(path);
  for (const Kernel& rung : rungs) {
    if (fs::equivalent(rung.source, file)) return rung;
  }
  if (is_source(path)) {
    const fs::path source = fs::absolute(path).lexically_normal();
    return from_sources(path.stem(), source, {{source}});
  }
  const std::string name = path.filename();
  if (name.find(".so") == std::string::npos && !name.ends_with(".dylib")) {
    throw UsageError("'" + path.string() + "' is neither a .c, .cpp, .cu or .cl file nor a shared library");
  }
  // The grader leaves other builds beside it.
  const auto if_there = [&](const char* suffix) {
    return fs::exists(file.string() + suffix) ? file.string() + suffix : "";
  };
  // x.cu.so was built from x.cu.
  const Device device =
      name.ends_with(".simulated.so") ? Device::kSimulated : from_sources(name, {}, {{path.stem()}}).device;
  return {.name = name.substr(0, name.find('.', 1)),
          .libraries = {file},
          .device = device,
          .compiler = Project::compiler_of(file),
          .second_build = {if_there(".unoptimised")},
          .wants_simulation = !if_there(".simulated").empty(),
          .simulation = if_there(".simulated")};
}

std::vector<Kernel> resolve(const Project& project, const std::string& name) {
  const std::vector<Kernel> rungs = all_rungs(project);
  std::vector<Kernel> found;
  const auto add = [&](const std::string& spelling) {
    std::copy_if(rungs.begin(), rungs.end(), std::back_inserter(found),
                 [&](const Kernel& rung) { return answers_to(rung, spelling); });
  };
  add(name);
  if (lower_case(name) == "gpu") {
    if (project.has("cuda-card")) add("cuda");
    if (project.has("opencl-driver")) add("opencl");
    if (found.empty()) add("cuda");  // which the simulator runs
  }
  // A GPU rung needs no prefix unless a CPU rung has the same name. The ladder that was built last comes
  // first.
  const bool opencl_first = project.default_selection().front() == "opencl";
  for (const char* prefix : {opencl_first ? "opencl/" : "cuda/", opencl_first ? "cuda/" : "opencl/"}) {
    if (found.empty() && name.find('/') == std::string::npos) add(prefix + name);
  }
  if (!found.empty()) return found;
  for (const Kernel& peer : gpu_peers(project)) {
    if (lower_case(peer.name) == lower_case(name)) return {peer};
  }
  for (const KnownBlas& blas : known_blas_libraries(project)) {
    if (lower_case(blas.name) == lower_case(name))
      return {{.name = blas.name, .libraries = blas.candidates, .known_blas = blas.fast}};
  }
  if (std::error_code error; fs::is_regular_file(name, error)) return {from_file(name, rungs)};
  if (std::error_code error; fs::is_directory(name, error)) return {from_folder(name)};
  std::vector<std::string> names(rungs.size());
  std::transform(rungs.begin(), rungs.end(), names.begin(), [](const Kernel& rung) { return rung.name; });
  throw UsageError("unknown kernel '" + name + "': it is not a file, a step, or one of " + join(names, ", "));
}

// Each kernel once, and no two under one name.
std::vector<Kernel> resolve_all(const Project& project, const std::vector<std::string>& names) {
  std::vector<Kernel> kernels;
  for (const std::string& name : names) {
    for (Kernel kernel : resolve(project, name)) {
      const auto same_code = [&](const Kernel& other) {
        return other.source == kernel.source && other.libraries == kernel.libraries;
      };
      const auto same_name = [&](const Kernel& other) { return other.name == kernel.name; };
      if (std::any_of(kernels.begin(), kernels.end(), same_code)) continue;
      if (std::any_of(kernels.begin(), kernels.end(), same_name)) {
        kernel.name = kernel.source.empty() ? name : fs::proximate(kernel.source).string();
      }
      kernels.push_back(kernel);
    }
  }
  return kernels;
}

}  // namespace

std::string Kernel::argument() const {
  if (source.empty() && libraries.size() != 1) return name;
  const fs::path file = source.empty() ? fs::path(libraries.front()) : source;
  const std::string near = fs::proximate(file);
  // A bare name could be taken for a rung's, or for an option.
  return near.starts_with("..")                                  ? file.string()
         : near.find('/') == std::string::npos || near[0] == '-' ? "./" + near
                                                                 : near;
}

bool Kernel::is_opencl() const {
  return device == Device::kOpenCl ||
         (source.empty() ? libraries.front().ends_with(".cl.simulated.so") : sources().has(".cl"));
}

bool Kernel::is_optimised() const {
  std::string level;
  for (const std::string& flag : split(compiler, ' ')) {
    if (flag.starts_with("-fsanitize=")) return false;
    if (flag.starts_with("-O")) level = flag.substr(0, flag.find(','));
  }
  return level != "-O0" && level != "-Og";
}

std::vector<Kernel> all_rungs(const Project& project) {
  std::vector<Kernel> rungs;
  for (const auto& [step, prefix, device] : kSteps) {
    std::vector<fs::path> sources;
    std::error_code no_such_step;
    for (const fs::directory_entry& entry : fs::directory_iterator(project.root() / step, no_such_step)) {
      const bool hidden = entry.path().filename().string().starts_with('.');
      if (!hidden && is_source(entry) && entry.is_regular_file()) sources.push_back(entry);
    }
    std::sort(sources.begin(), sources.end());
    for (const fs::path& source : sources)
      rungs.push_back({.name = prefix + rung_name(source), .source = source, .device = device});
  }
  return rungs;
}

std::vector<KnownBlas> known_blas_libraries(const Project& project) {
  return known_blas_libraries(project.root() / "build/peers");
}

std::vector<Kernel> select_kernels(const Project& project, const std::vector<std::string>& names) {
  return resolve_all(project, names.empty() ? project.default_selection() : names);
}

std::vector<Kernel> select_peers(const Project& project, const std::vector<std::string>& names) {
  if (names.size() == 1 && lower_case(names.front()) == "none") return {};
  std::vector<Kernel> peers = names.empty() ? default_peers(project) : resolve_all(project, names);
  for (Kernel& peer : peers) peer.peer = true;
  return peers;
}

void add_sources(std::vector<Kernel>& kernels, const std::vector<std::string>& files,
                 const std::vector<std::string>& includes, const std::vector<std::string>& macros) {
  for (const std::string& file : files) {
    if (!is_source(file) || !fs::is_regular_file(file))
      throw UsageError("--with takes a .c, .cpp, .cu or .cl file, and '" + file + "' is none");
  }
  for (const std::string& folder : includes) {
    if (!fs::is_directory(folder)) throw UsageError("--include takes a folder, and '" + folder + "' is none");
  }
  bool used = files.empty() && includes.empty() && macros.empty();
  for (Kernel& kernel : kernels) {
    std::vector<fs::path>& own = kernel.own.files;
    if (own.empty()) continue;
    used = true;
    if (!macros.empty() && kernel.device == Device::kOpenCl)
      throw UsageError("--define is for C, C++ and CUDA kernels");
    kernel.own.macros = macros;
    for (const std::string& file : files) {
      const auto same = [&](const fs::path& other) { return fs::equivalent(file, other); };
      if (std::none_of(own.begin(), own.end(), same)) own.push_back(fs::absolute(file));
    }
    for (const std::string& folder : includes) kernel.own.includes.push_back(fs::absolute(folder));
  }
  if (!used)
    throw UsageError(
        "--define, --with and --include need a KERNEL that is a source file outside the steps' folders");
}

void build_kernels(Project& project, std::vector<Kernel>& kernels, bool sanitized_too) {
  std::vector<Project::Order> orders;
  for (Kernel& kernel : kernels) {
    if (kernel.source.empty()) continue;
    kernel.wants_second_build = sanitized_too && !kernel.peer && kernel.device == Device::kCpu;
    orders.push_back({kernel.sources(), kernel.wants_second_build, kernel.device == Device::kSimulated});
  }
  const std::vector<Project::Built> all_built = project.build(orders);
  auto next = all_built.begin();
  for (Kernel& kernel : kernels) {
    if (kernel.source.empty()) continue;
    const Project::Built& built = *next++;
    if (built.plug_in.empty()) continue;
    kernel.libraries = {built.plug_in};
    kernel.compiler =
        Project::compiler_of(built.plug_in) + (kernel.tuned.empty() ? "" : ", with " + kernel.tuned);
    kernel.second_build = {built.sanitized, built.sanitized.empty() ? "" : project.sanitizer_host(),
                           built.warnings};
  }
}

void build_simulations(Project& project, std::vector<Kernel>& kernels) {
  for (Kernel& kernel : kernels) {
    if (kernel.peer || !kernel.can_be_simulated() || kernel.libraries.empty() ||
        kernel.device == Device::kSimulated)
      continue;
    kernel.wants_simulation = true;
    kernel.simulation = project.build_simulation_quietly(kernel.sources());
  }
}

}  // namespace lab
