#pragma once

#include <string>

#include <triode/ir/tensor.hpp>

namespace fdtd {

/// Draws the plane z = n / 2 of a cubic field as a PNG, with an outline wherever `eps` changes.
void write_picture(const std::string& path, const triode::Tensor& field, const triode::Tensor& eps);
/// The same to the right of `eps` itself.
void write_design(const std::string& path, const triode::Tensor& field, const triode::Tensor& eps);

}  // namespace fdtd
