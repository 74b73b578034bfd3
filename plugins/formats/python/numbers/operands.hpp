// Plain Numbers for the functions that know no other kind.

#pragma once

#include "mixed.hpp"

namespace triode::python {

/// Makes every Mixed and Integer in a library function's arguments plain. Where the path decides
/// what the function does, calls it once for each case instead, and gives the result.
std::optional<Value> make_plain(Evaluator& e, const std::string& function, CallArguments& given);

/// Whether the first argument is of uint64, whose items a library gives as their bits.
bool has_unsigned_words(const CallArguments& given);
/// The int that such bits stand for.
Value as_unsigned(Evaluator& e, const Value& bits);

/// A number as `range` takes one. It may be of any type, and is not checked to be an integer.
Value plain_index(Evaluator& e, const Value& number);

/// Notes that each int in a subscript that has been checked is no larger than an array.
void note_subscript(Evaluator& e, const Value& key);

}  // namespace triode::python
