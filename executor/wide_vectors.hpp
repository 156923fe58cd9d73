// Compiles a loop over lanes a second time for AVX2, which the loader picks where the processor has it.
#pragma once

#include <cstdint>  // defines __GLIBC__

#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12 && !defined(__clang__) && \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define WARPWISE_WIDE_VECTORS [[gnu::target_clones("arch=x86-64-v3", "default"), gnu::flatten]]
#else
#define WARPWISE_WIDE_VECTORS
#endif

// Before a loop in which each lane touches only its own elements, so that a result may be an operand too.
#if defined(__GNUC__) && !defined(__clang__)
#define WARPWISE_LANES_APART _Pragma("GCC ivdep")
#else
#define WARPWISE_LANES_APART
#endif
