// Every case also runs unoptimised under sanitizers, where a long one has to do less.
#pragma once

namespace testing {

#if defined(__has_feature)
inline constexpr bool kIsSanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kIsSanitized = true;
#else
inline constexpr bool kIsSanitized = false;
#endif

/// Sanitizers slow an unoptimised build about a hundredfold, so the longest loops shrink by that much.
inline constexpr int kSlowdown = kIsSanitized ? 100 : 1;

}  // namespace testing
