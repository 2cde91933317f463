#pragma once

// What a health rule is made of: the kinds of findings that it raises, and its check.

#include <fmt/core.h>

#include <span>

#include "inventory/queries.h"

namespace gpuinv {

// One constant beside the rule that raises it. docs/findings.md has a row for each.
struct FindingKind {
  std::string_view code;
  Severity severity;
  Effect effect;
  std::string_view advice;
  std::optional<Basis> basis;  // Every kind that can be critical has one.

  bool is(const Finding& finding) const { return finding.code.text == code; }

  // For a case that is graver or milder than most of its kind.
  FindingKind as(Severity its_severity, Effect its_effect = Effect::none) const {
    return {code, its_severity, its_effect, advice, basis};
  }
};

// Adds findings to an inventory's list of them.
struct Findings {
  // A null device means the node.
  Finding& add(const FindingKind& kind, const Device* device, std::string message) {
    return list.emplace_back(
        Finding{.code = {std::string(kind.code)},
                .severity = kind.severity,
                .device = device != nullptr ? OptionalText(device->id) : std::nullopt,
                .message = std::move(message),
                .advice = OptionalText(kind.advice),
                .effect = device != nullptr ? kind.effect : Effect::none,
                .basis = kind.severity == Severity::critical ? kind.basis : std::nullopt});
  }

  std::vector<Finding>& list;
};

// Marks a fault that all GPUs share as the node's, so that the schedulers still offer the GPU.
inline void lay_on_the_node(Finding& finding) { finding.effect = Effect::degrades; }

struct HealthRule {
  void (*check)(const Inventory&, Findings&);  // Null for kinds that others raise.
  std::vector<const FindingKind*> kinds;
};

// Among equally grave findings, those of earlier rules and kinds come first: causes before effects.
using HealthRules = std::vector<const HealthRule*>;

}  // namespace gpuinv
