// Eigen's transform, compiled again for each instruction set. Include it after `simd.hpp`.
#if defined(EAGRE_FOURIER_LIBRARY) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_FOURIER_LIBRARY
#undef EAGRE_FOURIER_LIBRARY
#else
#define EAGRE_FOURIER_LIBRARY
#endif

#include <unsupported/Eigen/FFT>

HWY_BEFORE_NAMESPACE();
namespace eagre::kernels::HWY_NAMESPACE {

// What the copy lacks is found in the original, which is all there is if Eigen renames the file once more.
namespace Eigen {  // NOLINT(readability-identifier-naming)
using namespace ::Eigen;
namespace internal {
using namespace ::Eigen::internal;
}
}  // namespace Eigen

#if __has_include(<unsupported/Eigen/src/FFT/kissfft_impl.h>)
#include <unsupported/Eigen/src/FFT/kissfft_impl.h>
#elif __has_include(<unsupported/Eigen/src/FFT/ei_kissfft_impl.h>)
#include <unsupported/Eigen/src/FFT/ei_kissfft_impl.h>
#endif

template <class Number>
using Library = Eigen::internal::kissfft_impl<Number>;

}  // namespace eagre::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
