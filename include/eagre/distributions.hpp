// Probability distributions, with PyTorch's names and results.
#pragma once

#include "eagre/distributions/composite.hpp"
#include "eagre/distributions/continuous.hpp"
#include "eagre/distributions/discrete.hpp"
#include "eagre/distributions/distribution.hpp"
#include "eagre/distributions/multivariate.hpp"
#include "eagre/distributions/transformed.hpp"
