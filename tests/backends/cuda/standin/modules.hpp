// A module is its source, compiled by g++ and opened as a library.

#pragma once

#include <map>
#include <memory>

#include "standin.hpp"

struct CUfunc_st {
  const StandinKernel* kernel;
  std::function<void()> poison_shared;
  int most_threads = 1024;
  int most_dynamic_shared = 48 << 10;
};

struct CUmod_st {
  void* library = nullptr;
  std::map<std::string, CUfunc_st> functions;
};
