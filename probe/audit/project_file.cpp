#include "probe/audit/project_file.h"

#include "probe/base/records.h"
#include "probe/plan/stored_plan.h"
#include "probe/plan/user_list.h"

namespace cuda_arch {
namespace {

TargetKind parse_target_kind(std::string_view type) {
  if (type == "EXECUTABLE") return TargetKind::Executable;
  if (type == "SHARED_LIBRARY" || type == "MODULE_LIBRARY") return TargetKind::SharedLibrary;
  if (type == "STATIC_LIBRARY") return TargetKind::StaticLibrary;
  return type == "OBJECT_LIBRARY" ? TargetKind::ObjectLibrary : TargetKind::Other;
}

// Returns "m" for "LINK_ONLY:m" and ":m". "CUDA::cublas" and "C:/x.lib" are unchanged.
std::string_view remove_generator_keyword(std::string_view token) {
  const size_t colon = token.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_01");
  if (colon == std::string_view::npos || token[colon] != ':' || starts_with(token.substr(colon), "::")) return token;
  const bool is_drive = colon == 1 && is_letter(token[0]);
  return is_drive ? token : token.substr(colon + 1);
}

// A space or comma can be part of a path or can separate options, so this adds both the whole `item` and its parts.
void add_link_tokens(std::string_view item, std::vector<std::string_view>& tokens) {
  item = strip_quotes(remove_generator_keyword(item));
  if (item.empty() || item == "$") return;
  tokens.push_back(item);
  if (item.find_first_of(" ,") == std::string_view::npos) return;
  while (!item.empty()) {
    const std::string_view token = strip_quotes(consume_token(item, " ,"));
    if (!token.empty()) tokens.push_back(token);
  }
}

}  // namespace

bool is_linked(const Target& target) {
  return target.kind == TargetKind::Executable || target.kind == TargetKind::SharedLibrary;
}

std::vector<std::string_view> split_link_line(std::string_view links) {
  std::vector<std::string_view> tokens;
  while (!links.empty()) add_link_tokens(consume_token(links, ";<>"), tokens);
  return tokens;
}

ProjectFile::ProjectFile(std::string text) : text_(std::move(text)) {
  for (std::string_view rest = text_; !rest.empty();) {
    const std::string_view record = rest.substr(0, rest.find(kRecordSeparator));
    rest.remove_prefix(record.size());
    remove_prefix(rest, kRecordSeparator);
    records_.emplace(record.substr(0, record.find(kFieldSeparator)), record.substr(record.find('=') + 1));
  }
}

std::vector<std::string_view> ProjectFile::get_values(std::string_view key) const {
  const std::string prefix = str_cat({key, "="});
  std::vector<std::string_view> found;
  for (auto entry = records_.lower_bound(prefix); entry != records_.end() && starts_with(entry->first, prefix);
       ++entry) {
    found.push_back(entry->second);
  }
  return found;
}

std::string_view ProjectFile::get_value(std::string_view key) const {
  const std::vector<std::string_view> found = get_values(key);
  return found.empty() ? std::string_view() : found[0];
}

std::string_view ProjectFile::get_named_value(std::string_view key, std::string_view name) const {
  const auto found = records_.find(str_cat({key, "=", name}));
  std::string_view rest = found != records_.end() ? found->second : std::string_view();
  consume_token(rest, kFieldSeparator);
  return rest;
}

Target ProjectFile::parse_target(std::string_view record) const {
  const auto consume_field = [&record] { return consume_token(record, kFieldSeparator); };
  Target target;
  target.name = consume_field();
  target.kind = parse_target_kind(consume_field());
  const std::string_view traits = consume_field();
  target.plan = consume_field();
  target.restricted_plan = consume_field();
  target.architectures = consume_field();
  target.links = consume_field();
  target.interface_options = consume_field();
  target.imported_files = consume_field();
  target.imported = is_one_of("IMPORTED", traits);
  target.has_cuda_source = is_one_of("CUDA", traits);
  target.in_default_build = is_one_of("DEFAULT", traits);
  target.ignored = records_.count(str_cat({"ignored=", target.name})) != 0;
  // A target outside the module's scope is tested against the plan of the call that named it for tests.
  const std::string_view tests_plan = get_named_value("tested", target.name);
  target.named_for_tests = !tests_plan.empty();
  if (target.plan.empty()) target.plan = tests_plan;
  return target;
}

std::vector<Target> ProjectFile::find_targets(std::string_view name) const {
  const auto [first, last] = records_.equal_range(str_cat({"target=", name}));
  std::vector<Target> found;
  for (auto entry = first; entry != last; ++entry) found.push_back(parse_target(entry->second));
  return found;
}

std::vector<Target> ProjectFile::get_targets() const {
  std::vector<Target> targets;
  for (const std::string_view record : get_values("target")) targets.push_back(parse_target(record));
  return targets;
}

std::vector<Target> ProjectFile::get_linked_targets(const Target& root, bool (*should_traverse)(const Target&)) const {
  // Used as a set. Reusing the type of `records_` avoids another template instantiation.
  std::multimap<std::string_view, std::string_view> visited{{root.name, {}}};
  std::vector<Target> found;
  std::vector<std::string_view> pending_links{root.links};
  for (size_t index = 0; index < pending_links.size(); ++index) {
    for (const std::string_view token : split_link_line(pending_links[index])) {
      if (visited.count(token) != 0) continue;
      visited.emplace(token, std::string_view());
      for (const Target& target : find_targets(token)) {
        found.push_back(target);
        if (should_traverse(target)) pending_links.push_back(target.links);
      }
    }
  }
  return found;
}

Plan ProjectFile::get_directory_plan(const Target& target) const {
  const Plan plan = deserialize_plan(get_named_value("plan", target.plan));
  return plan.is_disabled ? make_plan_from_target_list(plan, target.architectures) : plan;
}

Plan ProjectFile::get_target_plan(const Target& target) const {
  return target.restricted_plan.empty() ? get_directory_plan(target)
                                        : deserialize_plan(get_named_value("plan", target.restricted_plan));
}

}  // namespace cuda_arch
