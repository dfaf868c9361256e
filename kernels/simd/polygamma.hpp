#pragma once

namespace eagre::kernels {

/// The digamma function for order zero, and its derivatives for higher ones.
double polygamma(int order, double x);

}  // namespace eagre::kernels
