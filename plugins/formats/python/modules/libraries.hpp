// What code from outside a script is taken to do with the script's objects.
//
// Functions and methods are known by their last name, so the tables hold for NumPy's
// look-alikes too. A function that is in none of them changes nothing and returns something new,
// unless its library is unfamiliar: then its result may be a view of its arguments, and if it is
// called for its effect alone, that effect may be on them.

#pragma once

#include <optional>
#include <string>

namespace triode::python::libraries {

/// Whether the tables cover the library that a dotted name belongs to.
bool is_familiar(const std::string& qualified);
/// Whether it changes some argument, given that its result is thrown away.
bool acts_on_arguments(const std::string& qualified);

/// As `list.append` is.
bool is_method_of_type(const std::string& qualified);
bool changes_self(const std::string& method);
bool changes_first_argument(const std::string& function);
/// Whether the argument with this keyword receives the result.
bool is_output(const std::string& keyword);
/// Whether this keyword allows it to change its first argument.
bool allows_overwriting(const std::string& function, const std::string& keyword);
/// Where a NumPy function takes `out` by position.
std::optional<std::size_t> output_position(const std::string& function);

/// The result may be an argument, an item of one, or a view of either.
bool returns_view(const std::string& qualified);
/// As a default or a starting value.
bool returns_second_argument(const std::string& function);
bool returns_container(const std::string& function);
bool returns_iterator(const std::string& qualified);
/// The result is a wrapper or a record of its arguments.
bool keeps_arguments(const std::string& function);
/// Whether it may call a function that it is given.
bool calls_arguments(const std::string& function);
/// An attribute that says what an array is like, and gives no access to it.
bool is_description(const std::string& attribute);

std::string first_name(const std::string& qualified);
std::string last_name(const std::string& qualified);

/// Whether its result is a generator of random numbers, which changes whenever it is used.
bool makes_generator(const std::string& qualified);
/// The library whose own generator it uses, if any: "numpy" or "random".
std::optional<std::string> shared_stream(const std::string& qualified);

}  // namespace triode::python::libraries
