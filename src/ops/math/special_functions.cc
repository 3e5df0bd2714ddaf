#include "ops/math/special_functions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

// In the C library, but declared only outside strict mode.
extern "C" double lgamma_r(double x, int* sign);

namespace sigrun::ops {
namespace {

using std::numbers::pi;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
/// TensorFlow stops at the same number of terms.
constexpr int kMaxTerms = 2000;

/// x^a e^-x / gamma(a)
double gammaPrefactor(double a, double x) { return std::exp(a * std::log(x) - x - logGamma(a)); }

/// P(a, x) by its power series, which converges quickly for x < a + 1.
double lowerGammaSeries(double a, double x) {
  double term = 1 / a;
  double sum = term;
  for (int n = 1; n < kMaxTerms && term > sum * kEpsilon; ++n) {
    term *= x / (a + n);
    sum += term;
  }
  return sum * gammaPrefactor(a, x);
}

/// Q(a, x) for x >= a + 1, by Legendre's continued fraction and Lentz's method.
double upperGammaFraction(double a, double x) {
  if (x == kInfinity) return 0;
  double b = x + 1 - a;
  double c = kInfinity;
  double d = 1 / b;
  double fraction = d;
  for (int n = 1; n < kMaxTerms; ++n) {
    const double numerator = n * (a - n);
    b += 2;
    d = 1 / (b + numerator * d);
    c = b + numerator / c;
    fraction *= c * d;
    if (std::abs(c * d - 1) <= kEpsilon) break;
  }
  return fraction * gammaPrefactor(a, x);
}

/// The x >= 0 with erf(x) = y. The caller gives 1 - y too, since one of the two may be much the more precise.
double inverseErfOfPositive(double y, double complement) {
  if (complement == 0) return kInfinity;
  const bool isTail = y > 0.5;
  // A first guess good to about three digits, then Halley's method, which triples them each time.
  const double t = std::sqrt(-2 * std::log(complement / 2));
  double x = isTail ? (t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t))) / std::numbers::sqrt2
                    : y * (1 + y * y * pi / 12) / (2 * std::numbers::inv_sqrtpi);
  for (int step = 0; step < 4; ++step) {
    const double excess = isTail ? complement - std::erfc(x) : std::erf(x) - y;
    const double newton = excess / (2 * std::numbers::inv_sqrtpi * std::exp(-x * x));
    if (std::isfinite(newton)) x -= newton / (1 + x * newton);
  }
  return x;
}

}  // namespace

double logGamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

double digamma(double x) {
  if (x == 0) return -kInfinity;
  double result = 0;
  if (x < 0) {
    if (x == std::floor(x)) return kNan;
    result = -pi / std::tan(pi * (x - std::round(x)));
    x = 1 - x;
  }
  while (x < 15) result -= 1 / x++;
  // The asymptotic series, whose coefficients are the Bernoulli numbers B(2n) / 2n.
  const double z = 1 / (x * x);
  const double series = z * (1.0 / 12 - z * (1.0 / 120 - z * (1.0 / 252 - z * (1.0 / 240 - z / 132))));
  return result + std::log(x) - 0.5 / x - series;
}

double lowerGamma(double a, double x) {
  if (x == 0 && a > 0) return 0;
  if (!(a > 0 && x > 0)) return kNan;
  return x < a + 1 ? lowerGammaSeries(a, x) : 1 - upperGammaFraction(a, x);
}

double upperGamma(double a, double x) {
  if (!(a > 0 && x >= 0)) return kNan;
  return x < a + 1 ? 1 - lowerGammaSeries(a, x) : upperGammaFraction(a, x);
}

double inverseErf(double y) {
  if (!(std::abs(y) <= 1)) return kNan;
  return std::copysign(inverseErfOfPositive(std::abs(y), 1 - std::abs(y)), y);
}

double inverseNormalCdf(double p) {
  if (!(p >= 0 && p <= 1)) return kNan;
  const double magnitude = inverseErfOfPositive(std::abs(2 * p - 1), 2 * std::min(p, 1 - p));
  return std::copysign(std::numbers::sqrt2 * magnitude, p - 0.5);
}

}  // namespace sigrun::ops
