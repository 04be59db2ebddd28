// Linux's control groups, with which containers, Slurm and systemd limit a process's CPUs and memory.
#pragma once

#include <gemmlab/system_file.h>

#include <algorithm>
#include <cstdio>
#include <string_view>

namespace gemmlab {

struct Cgroups {
  const char* mount = "/sys/fs/cgroup";
  const char* process = "/proc/self";  // whose file `cgroup` names the groups that it is in

  // Groups nest, and the limit of each binds. So this calls `visit(folder)` for the process's own group and
  // for all around it. Version 1 has a tree for each controller. Version 2 has one, whose `controller` is "".
  template <class Visit>
  void for_each(const char* controller, const Visit& visit) const {
    const SystemFile<2048> memberships(process, "cgroup");
    for (std::string_view group = group_in(memberships.text(), controller);;) {
      char folder[512];
      std::snprintf(folder, sizeof folder, "%s/%s%.*s", mount, controller, int(group.size()), group.data());
      visit(folder);
      if (group.size() <= 1) return;
      group = group.substr(0, group.rfind('/'));
    }
  }

 private:
  // Removes the first field from `text`, and returns it.
  static std::string_view take(std::string_view& text, char separator) {
    const std::string_view field = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(field.size() + 1, text.size()));
    return field;
  }

  // The lines are like "4:cpu,cpuacct:/slurm/job_7" and "0::/user.slice".
  static std::string_view group_in(std::string_view lines, std::string_view controller) {
    while (!lines.empty()) {
      std::string_view line = take(lines, '\n');
      take(line, ':');
      std::string_view controllers = take(line, ':');
      do {
        if (take(controllers, ',') == controller && line.starts_with('/')) return line;
      } while (!controllers.empty());
    }
    return "/";
  }
};

}  // namespace gemmlab
