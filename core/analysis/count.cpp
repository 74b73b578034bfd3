// Arithmetic on counts.

#include <array>
#include <cmath>
#include <cstdio>
#include <numeric>

#include <triode/analysis/traffic.hpp>

namespace triode {
namespace {

constexpr std::size_t most_terms_shown = 4;

int degree(const std::map<Symbol, int>& powers) {
  return std::accumulate(powers.begin(), powers.end(), 0,
                         [](int total, const auto& power) { return total + power.second; });
}

bool outgrows(const std::map<Symbol, int>& a, const std::map<Symbol, int>& b) {
  return a != b && std::ranges::all_of(b, [&](const auto& power) {
           return a.contains(power.first) && a.at(power.first) >= power.second;
         });
}

/// The sum of k^power over 0 <= k < n, from the sums of the lower powers.
Count power_sum(int power, const Count& n) {
  Count total = 1;
  for (int k = 0; k <= power; ++k) total = total * n;
  double binomial = 1;
  for (int lower = 0; lower < power; ++lower) {
    total = total + -binomial * power_sum(lower, n);
    binomial = binomial * (power + 1 - lower) / (lower + 1);
  }
  return total * (1.0 / (power + 1));
}

std::string three_digits(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), value >= 100 && value < 1e5 ? "%.0f" : "%.3g", value);
  return text.data();
}

}  // namespace

Count::Count(double value) { add({}, value); }
Count::Count(const Symbol& symbol) { add({{symbol, 1}}, 1); }

void Count::add(const Powers& powers, double coefficient) {
  double& total = terms_[powers];
  total += coefficient;
  // What is left when terms cancel is rounding.
  if (std::abs(total) <= 1e-9 * std::abs(coefficient)) terms_.erase(powers);
}

std::optional<double> Count::number() const {
  if (terms_.empty()) return 0;
  return terms_.size() == 1 && terms_.contains({}) ? std::optional(terms_.at({})) : std::nullopt;
}

double Count::evaluate(const std::function<double(const Symbol&)>& value) const {
  double total = 0;
  for (const auto& [powers, coefficient] : terms_) {
    double term = coefficient;
    for (const auto& [symbol, power] : powers) term *= std::pow(value(symbol), power);
    total += term;
  }
  return total;
}

Count Count::sum(const Symbol& index, const Count& begin, const Count& end) const {
  Count total;
  for (const auto& [powers, coefficient] : terms_) {
    Powers others = powers;
    const int power = std::max(others[index], 0);
    others.erase(index);
    Count factor;
    factor.add(others, coefficient);
    total = total + factor * (power_sum(power, end) + -1 * power_sum(power, begin));
  }
  return total;
}

Count Count::reciprocal() const {
  Count result;
  if (terms_.empty()) return result;
  auto [powers, coefficient] = std::pair<Powers, double>(
      *std::ranges::max_element(terms_, {}, [](const auto& term) { return degree(term.first); }));
  for (auto& power : powers) power.second = -power.second;
  result.add(powers, 1 / coefficient);
  return result;
}

Count operator+(Count a, const Count& b) {
  for (const auto& [powers, coefficient] : b.terms_) a.add(powers, coefficient);
  return a;
}

Count operator*(const Count& a, const Count& b) {
  Count product;
  for (const auto& [left, x] : a.terms_) {
    for (const auto& [right, y] : b.terms_) {
      Count::Powers powers = left;
      for (const auto& [symbol, power] : right)
        if ((powers[symbol] += power) == 0) powers.erase(symbol);
      product.add(powers, x * y);
    }
  }
  return product;
}

std::string to_string(const Count& count) {
  std::vector<std::pair<Count::Powers, double>> leading;
  for (const auto& term : count.terms_)
    if (std::ranges::none_of(count.terms_, [&](auto& t) { return outgrows(t.first, term.first); }))
      leading.emplace_back(term);
  std::ranges::stable_sort(leading, std::greater(), [](const auto& term) {
    return std::pair(degree(term.first), term.second);
  });
  std::string text;
  for (const auto& [powers, coefficient] :
       std::span(leading).first(std::min(leading.size(), most_terms_shown))) {
    std::vector<std::string> factors;
    if (const std::string digits = three_digits(std::abs(coefficient));
        digits != "1" || powers.empty())
      factors.push_back(digits);
    for (const auto& [symbol, power] : powers)
      factors.push_back(power == 1 ? symbol.name() : format("{}^{}", symbol, power));
    text += (coefficient < 0 ? " - " : text.empty() ? "" : " + ") + join(factors, " ");
  }
  if (leading.size() > most_terms_shown) text += " + ...";
  return text.empty() ? "0" : text;
}

}  // namespace triode
