// The special functions that the C library lacks. Each gives NaN outside its domain.
#pragma once

namespace sigrun::ops {

/// Unlike std::lgamma, it sets no global, so threads may call it.
double logGamma(double x);
double digamma(double x);
/// The regularised incomplete gamma functions P(a, x) and Q(a, x) = 1 - P(a, x).
double lowerGamma(double a, double x);
double upperGamma(double a, double x);
double inverseErf(double y);
/// The quantile of the standard normal distribution.
double inverseNormalCdf(double p);

}  // namespace sigrun::ops
