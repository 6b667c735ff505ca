#include "cli/replay/trace_file.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <memory>
#include <optional>

#include "cli/replay/cells.h"
#include "cli/replay/csv.h"

namespace snug::replay {
namespace {

constexpr std::size_t most_text = std::size_t{256} << 20;
constexpr int most_title_lines = 50;

enum Role : std::uint8_t { time_role, cpu_role, memory_role };
constexpr std::array<std::string_view, 3> role_names{"timestamp", "cpu_cores", "memory_bytes"};

struct Heading {
  std::string_view letters;
  Role role;
  double unit = 1;
};

constexpr auto headings = std::to_array<Heading>({
    {"timestamp", time_role},
    {"time", time_role},
    {"datetime", time_role},
    {"cpucores", cpu_role},
    {"cpu", cpu_role},
    {"cpumillicores", cpu_role, 1e-3},
    {"memorybytes", memory_role},
    {"memory", memory_role},
    {"memorymib", memory_role, 1 << 20},
    {"memorygib", memory_role, 1 << 30},
});

struct Column {
  std::size_t index = 0;
  const Heading* heading = nullptr;
};

using Columns = std::array<Column, 3>;

const Heading* heading_of(std::string_view field) {
  std::string letters;
  for (const unsigned char c : field) {
    if (std::isalnum(c) != 0 || c == '%') {
      letters += static_cast<char>(std::tolower(c));
    }
  }
  const auto* found = std::ranges::find(headings, letters, &Heading::letters);
  return found == headings.end() ? nullptr : found;
}

Columns columns_in(const CsvReader& reader) {
  Columns columns;
  for (std::size_t index = 0; index < reader.fields().size(); ++index) {
    if (const Heading* heading = heading_of(reader.fields()[index])) {
      if (columns.at(heading->role).heading != nullptr) {
        throw LineError(reader.line(), fmt::format("two columns could be {}; keep one", role_names.at(heading->role)));
      }
      columns.at(heading->role) = {.index = index, .heading = heading};
    }
  }
  return columns;
}

std::ptrdiff_t count_found(const Columns& columns) {
  return std::ranges::count_if(columns, [](const Column& column) { return column.heading != nullptr; });
}

struct Table {
  CsvReader reader;  ///< At the header.
  Columns columns;
};

/// The header is the line that names the most columns, under whichever delimiter makes it do so.
Table find_header(std::string_view text) {
  Table best{.reader = {text, ','}};
  for (const char delimiter : {',', ';', '\t', '|'}) {
    CsvReader reader(text, delimiter);
    for (int lines = 0; lines < most_title_lines && count_found(best.columns) < 3 && reader.next(); ++lines) {
      if (const Columns columns = columns_in(reader); count_found(columns) > count_found(best.columns)) {
        best = {.reader = reader, .columns = columns};
      }
    }
  }
  for (const Role role : {time_role, cpu_role, memory_role}) {
    if (best.columns.at(role).heading == nullptr) {
      throw LineError(std::max<std::size_t>(best.reader.line(), 1),
                      fmt::format("no column {}; expected UTF-8 text with the header timestamp,cpu_cores,memory_bytes",
                                  role_names.at(role)));
    }
  }
  return best;
}

/// The first number that shows it decides for the whole file.
std::optional<char> decimal_mark_of(Table table) {
  while (table.reader.next()) {
    for (const Role role : {cpu_role, memory_role}) {
      const std::size_t index = table.columns.at(role).index;
      if (const auto mark =
              index < table.reader.fields().size() ? decimal_mark_in(table.reader.fields()[index]) : std::nullopt) {
        return mark;
      }
    }
  }
  return std::nullopt;
}

Row read_row(const Table& table, std::size_t width, std::optional<char> mark) {
  const auto& fields = table.reader.fields();
  if (fields.size() > width && !std::all_of(fields.begin() + static_cast<std::ptrdiff_t>(width), fields.end(),
                                            [](std::string_view field) { return field.empty(); })) {
    throw LineError(table.reader.line(), fmt::format("{} fields, but the header has {}", fields.size(), width));
  }
  const auto cell = [&](Role role, const auto& read) {
    const Column& column = table.columns.at(role);
    if (column.index >= fields.size() || fields[column.index].empty()) {
      throw LineError(table.reader.line(),
                      fmt::format("no value for {}; fill it in or remove the row", role_names.at(role)));
    }
    try {
      return read(fields[column.index], column.heading->unit);
    } catch (const std::invalid_argument& error) {
      throw LineError(table.reader.line(),
                      fmt::format("{} {:?} {}", role_names.at(role), fields[column.index].substr(0, 40), error.what()));
    }
  };
  return {.at = cell(time_role, [&](auto text, double) { return read_time(text, mark); }),
          .cores = cell(cpu_role, [&](auto text, double unit) { return read_amount(text, Resource::cpu, unit, mark); }),
          .bytes = cell(memory_role,
                        [&](auto text, double unit) { return read_amount(text, Resource::memory, unit, mark); })};
}

/// Rows may come in any order, and be repeated, but must be readings of one container.
void check_times(const std::vector<Row>& rows, const std::vector<std::size_t>& lines) {
  std::vector<std::pair<Time, std::size_t>> order;
  order.reserve(rows.size());
  for (const Row& row : rows) {
    order.emplace_back(row.at, order.size());
  }
  if (!std::ranges::is_sorted(order)) {
    std::ranges::sort(order);
  }
  for (std::size_t place = 1; place < order.size(); ++place) {
    const std::size_t before = order[place - 1].second;
    const std::size_t index = order[place].second;
    if (rows[index].at - rows[before].at < Duration(500) && rows[index] != rows[before]) {
      throw LineError(lines[index], fmt::format("the same time as line {}, with other values; a file must hold one "
                                                "container, with times in Unix seconds or RFC 3339",
                                                lines[before]));
    }
  }
}

std::string read_text(const std::filesystem::path& path) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) {
    throw std::runtime_error(fmt::format("{}: {}", path.string(), std::generic_category().message(errno)));
  }
  std::string text;
  std::vector<char> block(std::size_t{1} << 16);
  for (int count = 0; (count = gzread(file.get(), block.data(), static_cast<unsigned>(block.size()))) > 0;) {
    text.append(block.data(), count);
    if (text.size() > most_text) {
      throw std::runtime_error(fmt::format("{}: over {} MiB of text; split it", path.string(), most_text >> 20));
    }
  }
  int code = Z_OK;
  if (const char* message = gzerror(file.get(), &code); code != Z_OK) {
    throw std::runtime_error(message);
  }
  return text;
}

}  // namespace

std::vector<Row> parse_rows(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\ufeff";
  Table table = find_header(text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
  const CsvReader header = table.reader;
  const std::optional<char> mark = decimal_mark_of(table);
  std::vector<Row> rows;
  std::vector<std::size_t> lines;
  while (table.reader.next()) {
    if (table.reader.fields() != header.fields()) {
      rows.push_back(read_row(table, header.fields().size(), mark));
      lines.push_back(table.reader.line());
    }
  }
  if (rows.empty()) {
    throw LineError(header.line(), "no rows below the header");
  }
  if (table.columns[memory_role].heading->letters == "memory" && std::ranges::max(rows, {}, &Row::bytes).bytes < 1e5) {
    throw LineError(header.line(), "memory is too small to be bytes; name the column memory_mib or memory_gib");
  }
  check_times(rows, lines);
  return rows;
}

Trace read_trace(const std::filesystem::path& file) {
  try {
    return {.source = std::filesystem::absolute(file).lexically_normal().parent_path().filename().string(),
            .name = trace_name(file),
            .rows = parse_rows(read_text(file))};
  } catch (const LineError& error) {
    throw std::runtime_error(fmt::format("{}:{}: {}", file.string(), error.line, error.what()));
  }
}

std::vector<std::filesystem::path> trace_files(std::span<const std::string> arguments) {
  std::vector<std::filesystem::path> files;
  for (const std::string& argument : arguments) {
    if (!std::filesystem::is_directory(argument)) {
      files.emplace_back(argument);
      continue;
    }
    const auto before = std::ssize(files);
    for (const auto& entry : std::filesystem::recursive_directory_iterator(argument)) {
      if (const std::string path = entry.path().string(); path.ends_with(".csv") || path.ends_with(".csv.gz")) {
        files.push_back(entry.path());
      }
    }
    if (std::ssize(files) == before) {
      throw std::runtime_error(fmt::format("{}: no .csv or .csv.gz file in this folder", argument));
    }
    std::sort(files.begin() + before, files.end());
  }
  return files;
}

std::string trace_name(const std::filesystem::path& file) {
  return (file.extension() == ".gz" ? file.stem() : file).stem().string();
}

}  // namespace snug::replay
