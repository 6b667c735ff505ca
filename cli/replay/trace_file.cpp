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
#include "cli/replay/headings.h"
#include "cli/replay/query_answers.h"

namespace snug::replay {
namespace {

constexpr std::size_t most_text = std::size_t{256} << 20;
constexpr std::size_t longest_line = std::size_t{1} << 20;
constexpr int most_title_lines = 50;

constexpr std::array<std::string_view, 3> role_names{"timestamp", "cpu_cores", "memory_bytes"};

struct Column {
  std::size_t index = 0;
  std::optional<Heading> heading;
  bool has_rival = false;
};

using Columns = std::array<Column, 3>;

Columns columns_in(const CsvReader& reader) {
  Columns columns;
  for (std::size_t index = 0; index < reader.fields().size(); ++index) {
    if (const std::optional<Heading> heading = heading_of(reader.fields()[index])) {
      Column& column = columns.at(heading->role);
      if (!column.heading || heading->exact > column.heading->exact) {
        column = {.index = index, .heading = heading};
      } else {
        column.has_rival = column.has_rival || heading->exact == column.heading->exact;
      }
    }
  }
  return columns;
}

std::ptrdiff_t count_found(const Columns& columns) {
  return std::ranges::count_if(columns, [](const Column& column) { return column.heading.has_value(); });
}

struct Table {
  CsvReader reader;  ///< At the header.
  Columns columns;

  std::string_view cell(Role role) const {
    const std::size_t index = columns.at(role).index;
    return index < reader.fields().size() ? reader.fields()[index] : "";
  }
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
    if (best.columns.at(role).has_rival) {
      throw LineError(best.reader.line(), fmt::format("two columns could be {}; keep one", role_names.at(role)));
    }
    if (!best.columns.at(role).heading) {
      throw LineError(std::max<std::size_t>(best.reader.line(), 1),
                      fmt::format("no column {}; expected UTF-8 text with the header timestamp,cpu_cores,memory_bytes",
                                  role_names.at(role)));
    }
  }
  return best;
}

/// Moves past a row of units below the header, if there is one, and gives those to the columns.
void take_units(Table& table) {
  Table next = table;
  const auto has_digit = [&](Role role) { return next.cell(role).find_first_of("0123456789") != std::string::npos; };
  if (!next.reader.next() || has_digit(cpu_role) || has_digit(memory_role) ||
      next.reader.fields() == table.reader.fields() ||
      (is_gap(next.cell(cpu_role)) && is_gap(next.cell(memory_role))) ||
      (!next.cell(time_role).empty() && std::isdigit(static_cast<unsigned char>(next.cell(time_role).front())) != 0)) {
    return;
  }
  for (const Role role : {cpu_role, memory_role}) {
    const std::optional<double> given = unit_of(next.cell(role), role);
    std::optional<double>& unit = next.columns.at(role).heading->unit;
    if (!is_gap(next.cell(role)) && (!given || unit.value_or(*given) != *given)) {
      throw LineError(next.reader.line(),
                      fmt::format("{:?} is not {} of {}", next.cell(role).substr(0, 40),
                                  given ? "the unit in the heading" : "a known unit", role_names.at(role)));
    }
    unit = given ? given : unit;
  }
  table = std::move(next);
}

/// The first number that shows it decides for the whole file.
std::optional<char> decimal_mark_of(Table table) {
  while (table.reader.next()) {
    for (const Role role : {cpu_role, memory_role}) {
      if (const auto mark = decimal_mark_in(table.cell(role)); mark && !is_gap(table.cell(role))) {
        return mark;
      }
    }
  }
  return std::nullopt;
}

/// A spreadsheet's last row may have its sums under no name.
bool sums_up(const Table& table) {
  return is_summary(table.cell(time_role)) || (table.cell(time_role).empty() && !CsvReader(table.reader).next());
}

/// Empty for a gap.
std::optional<Row> read_row(const Table& table, std::size_t width, std::optional<char> mark) {
  const auto& fields = table.reader.fields();
  if (fields.size() > width && !std::all_of(fields.begin() + static_cast<std::ptrdiff_t>(width), fields.end(),
                                            [](std::string_view field) { return field.empty(); })) {
    throw LineError(table.reader.line(), fmt::format("{} fields, but the header has {}", fields.size(), width));
  }
  const auto cell = [&](Role role, const auto& read) {
    try {
      return read(table.cell(role), table.columns.at(role).heading->unit.value_or(1));
    } catch (const std::invalid_argument& error) {
      throw LineError(table.reader.line(),
                      fmt::format("{} {:?} {}", role_names.at(role), table.cell(role).substr(0, 40), error.what()));
    }
  };
  const Time at = cell(time_role, [&](auto text, double) { return read_time(text, mark); });
  if (is_gap(table.cell(cpu_role)) || is_gap(table.cell(memory_role))) {
    return std::nullopt;
  }
  return Row{
      .at = at,
      .cores = cell(cpu_role, [&](auto text, double unit) { return read_amount(text, Resource::cpu, unit, mark); }),
      .bytes =
          cell(memory_role, [&](auto text, double unit) { return read_amount(text, Resource::memory, unit, mark); })};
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

std::filesystem::path unzipped_name(const std::filesystem::path& file) {
  return file.extension() == ".gz" ? file.stem() : file;
}

std::string read_text(const std::filesystem::path& path) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) {
    throw std::runtime_error(fmt::format("{}: {}", path.string(), std::generic_category().message(errno)));
  }
  std::string text;
  std::size_t line_start = 0;
  std::vector<char> block(std::size_t{1} << 16);
  for (int count = 0; (count = gzread(file.get(), block.data(), static_cast<unsigned>(block.size()))) > 0;) {
    text.append(block.data(), count);
    const std::size_t last_break = std::string_view(block.data(), count).find_last_of("\r\n");
    line_start = last_break == std::string_view::npos ? line_start : text.size() - count + last_break + 1;
    if (text.size() - line_start > longest_line) {
      throw LineError(std::ranges::count(text, '\n') + 1,
                      fmt::format("the line is over {} MiB long", longest_line >> 20));
    }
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

Trace parse_trace(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\ufeff";
  Table table = find_header(text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
  const CsvReader header = table.reader;
  take_units(table);
  const std::optional<char> mark = decimal_mark_of(table);
  Trace trace;
  std::vector<std::size_t> lines;
  while (table.reader.next()) {
    if (table.reader.fields() == header.fields() || sums_up(table)) {
      continue;
    }
    if (const std::optional<Row> row = read_row(table, header.fields().size(), mark)) {
      trace.rows.push_back(*row);
      lines.push_back(table.reader.line());
    } else {
      ++trace.gaps;
    }
  }
  if (trace.rows.empty()) {
    throw LineError(header.line(), trace.gaps > 0 ? "no row has both CPU and memory" : "no rows below the header");
  }
  if (!table.columns[memory_role].heading->unit && std::ranges::max(trace.rows, {}, &Row::bytes).bytes < least_bytes) {
    throw LineError(header.line(), "memory is too small to be bytes; name the column memory_mib or memory_gib");
  }
  check_times(trace.rows, lines);
  return trace;
}

Trace read_trace(const std::filesystem::path& file) {
  try {
    const std::string text = read_text(file);
    Trace trace = unzipped_name(file).extension() == ".json" ? parse_query_answers(text) : parse_trace(text);
    trace.source = std::filesystem::absolute(file).lexically_normal().parent_path().filename().string();
    trace.name = trace_name(file);
    return trace;
  } catch (const LineError& error) {
    throw std::runtime_error(fmt::format("{}:{}: {}", file.string(), error.line, error.what()));
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(fmt::format("{}: {}", file.string(), error.what()));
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

std::string trace_name(const std::filesystem::path& file) { return unzipped_name(file).stem().string(); }

}  // namespace snug::replay
