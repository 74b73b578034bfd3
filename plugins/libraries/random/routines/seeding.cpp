// The routine "seed": the steps from a seed to a generator's first state. Its text names one.

#include <unistd.h>

#include <map>
#include <vector>

#include "distributions.hpp"

namespace triode_draws {
namespace {

using triode::runtime::Operands;

/// The hash of O'Neill's seed_seq_fe, whose multiplier moves on with each word.
struct Hash {
  Word multiplier, step;

  Word operator()(Word value) {
    value ^= multiplier;
    value *= multiplier *= step;
    return value ^ (value >> 16U);
  }
};

/// A SeedSequence's pool. A number beyond 32 bits counts as two words.
void fill_pool(Operands operands) {
  const Vector<const Long> numbers(operands[0], 0);
  const Vector<Word> pool(operands[1], 0);
  std::vector<Word> words;
  for (Int k = 0; k < numbers.size; ++k) {
    words.push_back(numbers[k]);
    if (numbers[k] >> 32U != 0) words.push_back(numbers[k] >> 32U);
  }
  words.resize(std::max(std::ssize(words), pool.size));
  Hash hash{0x43b0d7e5, 0x931e8875};
  const auto stir = [&](Word& into, Word word) {
    const Word mixed = 0xca01f9ddU * into - 0x4973f715U * hash(word);
    into = mixed ^ (mixed >> 16U);
  };
  for (Int k = 0; k < pool.size; ++k) pool[k] = hash(words[k]);
  for (Int from = 0; from < std::ssize(words); ++from)
    for (Int to = 0; to < pool.size; ++to)
      if (from != to) stir(pool[to], from < pool.size ? pool[from] : words[from]);
}

void expand_pool(Operands operands) {
  const Vector<const Word> pool(operands[0], 0);
  const Vector<Word> words(operands[1], 0);
  Hash hash{0x8b51f9dd, 0x58f38ded};
  for (Int k = 0; k < words.size; ++k) words[k] = hash(pool[k % pool.size]);
}

void start_pcg(Operands operands) {
  const Vector<const Word> words(operands[0], 0);
  const Vector<Long> lcg(operands[1], 0);
  const auto wide = [&](int first) {
    const auto half = [&](int k) { return Long(words[k + 1]) << 32U | words[k]; };
    return Wide(half(first)) << 64U | half(first + 2);
  };
  const Wide increment = wide(4) << 1U | 1U, start = increment + wide(0);
  Long state[]{Long(start), Long(start >> 64U), Long(increment), Long(increment >> 64U)};
  Stream(state, nullptr).pcg_output();
  for (int k = 0; k < 4; ++k) lcg[k] = state[k];
}

Word spread(Word word) { return word ^ (word >> 30U); }

void start_from(Word seed, const Vector<Word>& key) {
  key[0] = seed;
  for (Word k = 1; k < twister_words; ++k) key[k] = 1812433253U * spread(key[k - 1]) + k;
}

void start_twister(Operands operands) {
  start_from(Vector<const Long>(operands[0], 0)[0], Vector<Word>(operands[1], 0));
}

/// The initialisation by an array of the twister's revision of 2002.
void start_twister_by_array(Operands operands) {
  const Vector<const Long> seeds(operands[0], 0);
  const Vector<Word> key(operands[1], 0);
  start_from(19650218, key);
  Word at = 1;
  const auto mix = [&](Word multiplier, Word added) {
    key[at] = (key[at] ^ spread(key[at - 1]) * multiplier) + added;
    if (++at == twister_words) key[0] = key[at - 1], at = 1;
  };
  for (Int k = 0; k < std::max<Int>(twister_words, seeds.size); ++k)
    mix(1664525, seeds[k % seeds.size] + k % seeds.size);
  for (Word k = 1; k < twister_words; ++k) mix(1566083941, -at);
  key[0] = 0x80000000U;
}

/// Numbers of 32 bits.
void ask_for_entropy(Operands operands) {
  const Vector<Long> numbers(operands[0], 0);
  for (Int k = 0; k < numbers.size; ++k) {
    Word word = 0;
    if (::getentropy(&word, sizeof word) != 0)
      throw triode::runtime::Failure{"OSError", "the system gives no entropy for a seed"};
    numbers[k] = word;
  }
}

void seed(std::string_view step, Operands operands) {
  static const std::map<std::string_view, void (*)(Operands)> steps{
      {"entropy", ask_for_entropy}, {"pool", fill_pool},
      {"words", expand_pool},       {"pcg", start_pcg},
      {"twister", start_twister},   {"twister_by_array", start_twister_by_array}};
  steps.at(step)(operands);
}

}  // namespace
}  // namespace triode_draws

TRIODE_ROUTINE(triode_seed, triode_draws::seed)
