// The page that `gpuinv accept --html` writes.

#include <fmt/format.h>

#include "base/find.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "gpu_test/accept/acceptance.h"
#include "render/columns.h"

namespace gpuinv {
namespace {

constexpr std::string_view kSignOffPage = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>GPU acceptance</title>
<style>
  body {{ font: 13px/1.4 system-ui, sans-serif; max-width: 58em; margin: 2em auto; padding: 0 1em }}
  h2, h3 {{ margin: 1.4em 0 0.4em; break-after: avoid }}
  table {{ border-collapse: collapse; width: 100% }}
  th, td {{ text-align: left; vertical-align: top; padding: 1px 1em 1px 0; border-bottom: 1px solid #ddd }}
  td {{ font-size: 11px; white-space: nowrap }}
  td:last-child, p {{ white-space: normal; overflow-wrap: anywhere }}
  tbody, svg, footer {{ break-inside: avoid }}
  tbody th {{ padding-top: 0.8em }}
  small {{ color: #555; font-weight: normal }}
  svg {{ width: 32%; font-size: 10px; margin-bottom: 0.6em }}
  path {{ fill: none; stroke: #47a; stroke-width: 4; stroke-linecap: round }}
  path.rule {{ stroke: #999; stroke-width: 0.5 }}
  path.outlier {{ stroke: #b00; stroke-width: 7; stroke-linecap: square }}
  .ok {{ color: #060 }} .warning {{ color: #950 }} .critical {{ color: #b00 }} .unknown {{ color: #609 }}
  footer {{ display: flex; gap: 2em; margin-top: 5em }}
  footer span {{ flex: 1; border-top: 1px solid }}
</style>
<h1>GPU acceptance</h1>
<p class="{status}"><b>{summary}</b></p>
<p>Judged by gpuinv {version} at {now}.</p>
<h2>Objections</h2>
{objections}
<h2>Speeds</h2>
<p>A dot for each GPU, with the nodes from left to right. The lines are the median and 90% of it, where speeds are
compared. A red square is a GPU that is 10% slower than its like on other nodes.</p>
{plots}
<h2>Serial numbers</h2>
<table>
<thead><tr><th>Serial<th>Result<th>Place<th>Model<th>Tested<th>Findings</thead>
{serials}
</table>
<footer><span>Accepted by</span><span>Date</span><span>Signature</span></footer>
</html>
)";

// For text between tags. Nothing from a node goes into an attribute.
std::string html(const OptionalText& text) {
  std::string escaped;
  for (const char sign : one_line(text.value_or("-")))
    escaped += sign == '<' ? "&lt;" : sign == '&' ? "&amp;" : std::string(1, sign);
  return escaped;
}

std::string status_td(NodeStatus status) {
  return fmt::format("<td class={0}>{0}", name_of(status));
}

struct Dot {
  int node;
  const LastTest* test;
  double speed;
};

std::string speed_plot(const Acceptance& all, TestName name, const std::vector<Dot>& dots) {
  std::set<double> levels;  // The medians, and the limits under them.
  std::set<double> range;
  for (const Dot& dot : dots) {
    range.insert({0.85 * dot.speed, 1.05 * dot.speed});
    if (const auto median = all.peers.median({-1, dot.test}, name))
      levels.insert({*median, kLeastOfLikeDevices * *median});
  }
  range.insert(levels.begin(), levels.end());
  const double low = *range.begin();
  const double high = std::max(*range.rbegin(), low + 1);
  const auto y_of = [&](double speed) { return 110 - (speed - low) / (high - low) * 90; };
  std::string rules;
  for (const double level : levels) rules += fmt::format("M70 {:.0f}H245", y_of(level));
  std::set<std::string> usual;  // Of thousands, most would cover each other.
  std::set<std::string> slow;
  std::vector<std::string_view> slow_nodes;
  for (const Dot& dot : dots) {
    const Candidate& node = all.nodes[dot.node];
    const bool is_slow = lag_of({node.peer_number, dot.test}, name, all.peers).has_value();
    const double x = 70 + 175 * (dot.node + 0.5) / static_cast<double>(all.nodes.size());
    // A PDF does not draw a square line that has no length.
    (is_slow ? slow : usual).insert(fmt::format("M{:.0f} {:.0f}h.5", x, y_of(dot.speed)));
    if (is_slow && !contains(slow_nodes, node.name())) slow_nodes.push_back(node.name());
  }
  return fmt::format(
      R"(<svg viewBox="0 0 250 130" role=img><text y=10 font-weight=bold>{}</text>)"
      R"(<text y=26>{}</text><text y=110>{}</text><path class=rule d="M70 20V110H245{}"/>)"
      R"(<path d="{}"/><path class=outlier d="{}"/><text x=70 y=124 fill=#b00>{}</text></svg>)",
      name_of(name), format_speed(name, high), format_speed(name, low), rules, fmt::join(usual, ""),
      fmt::join(slow, ""), html(cut_to(fold_hostlist(slow_nodes), 30)));
}

std::string speed_plots(const Acceptance& all) {
  std::map<OptionalText, std::map<TestName, std::vector<Dot>>> models;
  for (int at = 0; at < std::ssize(all.nodes); ++at) {
    for (const Device& gpu : all.nodes[at].inventory.devices) {
      if (!gpu.last_test) continue;
      for (const auto& [word, speed] : gpu.last_test->speeds) {
        if (const auto name = parse_enum<TestName>(word))
          models[gpu.name][*name].push_back({at, &*gpu.last_test, speed});
      }
    }
  }
  std::string text;
  for (const auto& [model, speeds] : models) {
    text += "<h3>" + html(model) + "</h3>\n";
    for (const auto& [name, dots] : speeds) text += speed_plot(all, name, dots) + '\n';
  }
  return text;
}

std::string serial_rows(const Candidate& node) {
  const Inventory& inventory = node.inventory;
  const auto codes_of = [&](const OptionalText& id) {
    std::set<std::string> codes;
    for (const Finding& one : inventory.findings) {
      if (one.device == id && one.severity != Severity::info) codes.insert(one.code.text);
    }
    for (const Finding& one : inventory.ignored_findings) {
      if (one.device == id) codes.insert(one.code.text + " (ignored)");
    }
    return html(join({codes.begin(), codes.end()}, ", "));
  };
  const Dmi& dmi = inventory.node.dmi;
  std::string rows = fmt::format(
      "<tbody><tr><th colspan=6>{0} <span class={1}>{1}</span> <small>{2}, serial {3}, BIOS {4}, "
      "kernel {5}</small> {6}\n",
      html(node.name()), name_of(node.status()), html(dmi.product), html(dmi.serial),
      html(dmi.bios_version), html(inventory.node.kernel), codes_of({}));
  for (const Device& gpu : inventory.devices) {
    rows += fmt::format("<tr><td>{}{}<td>{}<td>{}<td>{}<td>{}\n", html(gpu.serial.value_or(gpu.id)),
                        status_td(node.status_of(gpu)), html(place_of(gpu)), html(gpu.name),
                        html(gpu.last_test ? gpu.last_test->time : std::nullopt), codes_of(gpu.id));
  }
  return rows + "</tbody>\n";
}

}  // namespace

std::string render_sign_off(const Acceptance& acceptance, Time now) {
  std::string objections;
  for (const Objection& one : objections_in(acceptance)) {
    objections +=
        fmt::format("<tr>{}<td><b>{}</b>: {}<br><small>{}</small>\n", status_td(one.status),
                    html(one.nodes), html(one.text), html(one.advice.value_or("")));
  }
  std::string serials;
  for (const Candidate& node : acceptance.nodes) serials += serial_rows(node);
  return fmt::format(
      fmt::runtime(kSignOffPage), fmt::arg("status", name_of(acceptance.status)),
      fmt::arg("summary", html(acceptance.summary)), fmt::arg("version", GPUINV_VERSION),
      fmt::arg("now", format_time(now)),
      fmt::arg("objections", objections.empty() ? "<p>None." : "<table>" + objections + "</table>"),
      fmt::arg("plots", speed_plots(acceptance)), fmt::arg("serials", serials));
}

}  // namespace gpuinv
