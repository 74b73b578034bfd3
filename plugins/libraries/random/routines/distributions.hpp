// The distributions, by the methods that NumPy uses for a Generator and for a RandomState.
//
// The library's Python has checked their parameters, and applies any location and scale.

#pragma once

#include <triode/runtime.hpp>

#include "stream.hpp"

namespace triode_draws {

template <class T>
using Vector = triode::runtime::Lane<T>;

// ziggurat.cpp
float uniform32(const Stream& s);
float normal32(const Stream& s);
float exponential32(const Stream& s);

// continuous.cpp
double inverted_exponential(const Stream& s);
float inverted_exponential32(const Stream& s);
double gamma(const Stream& s, double shape);
float gamma32(const Stream& s, double shape);
double beta(const Stream& s, double a, double b);
double fisher(const Stream& s, double upper, double lower, double shift);
double chi_square(const Stream& s, double freedom, double shift);
double cauchy(const Stream& s);
double student(const Stream& s, double freedom);
double pareto(const Stream& s, double a);
double weibull(const Stream& s, double a);
double power(const Stream& s, double a);
double laplace(const Stream& s);
double gumbel(const Stream& s);
double logistic(const Stream& s);
double lognormal(const Stream& s, double mean, double sigma);
double rayleigh(const Stream& s);
double wald(const Stream& s, double mean, double scale);
double triangular(const Stream& s, double left, double mode, double right);
double von_mises(const Stream& s, double centre, double concentration);
void dirichlet(const Stream& s, Vector<const double> weights, Vector<double> shares);

// discrete.cpp
Int poisson(const Stream& s, double mean);
Int binomial(const Stream& s, Int trials, double chance);
Int negative_binomial(const Stream& s, double successes, double chance);
Int geometric(const Stream& s, double chance);
Int zipf(const Stream& s, double a);
Int logarithmic(const Stream& s, double p);
Int hypergeometric(const Stream& s, Int good, Int bad, Int taken);
void multinomial(const Stream& s, Int trials, Vector<const double> chances, Vector<Int> counts);

/// As NumPy drew these before 2.5, and before 2.1 in the case of `zipf`.
Int earlier_binomial(const Stream& s, Int trials, double chance);
void earlier_multinomial(const Stream& s, Int trials, Vector<const double> chances,
                         Vector<Int> counts);
Int earlier_zipf(const Stream& s, double a);

// sampling.cpp
void permutation(const Stream& s, Vector<Int> order);
void python_permutation(const Stream& s, Vector<Int> order);
/// Distinct numbers below `population`.
void subset(const Stream& s, Int population, Int is_shuffled, Vector<Int> chosen);
void python_subset(const Stream& s, Int population, Vector<Int> chosen);
/// Positions among the chances, with repeats and without.
void weighted(const Stream& s, Vector<const double> chances, Vector<Int> chosen);
void weighted_subset(const Stream& s, Vector<const double> chances, Vector<Int> chosen);

// twister.cpp
/// As that many single draws from a twister's stream, but with vectors.
void fill_uniform(const Stream& s, double* values, Int count);
void fill_polar_normal(const Stream& s, double* values, Int count);

}  // namespace triode_draws
