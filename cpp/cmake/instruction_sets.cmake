# The compiler flags of each instruction set, and the default choice of sets.

if(MSVC)
  set(flags_baseline /bigobj)
  set(flags_avx2 ${flags_baseline} /arch:AVX2)
  set(flags_avx512 ${flags_baseline} /arch:AVX512)
else()
  # Neither errno nor floating-point traps are read, and both would stop loops from vectorising.
  set(flags_baseline -fno-math-errno -fno-trapping-math -ffp-contract=fast -fopenmp-simd)
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-fcx-limited-range plain_complex_products)  # with no branch for NaN
  if(plain_complex_products)
    list(APPEND flags_baseline -fcx-limited-range)
  endif()
  set(flags_avx2 ${flags_baseline} -march=x86-64-v3)
  set(flags_avx512 ${flags_baseline} -march=x86-64-v4)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)  # GCC 12 raises a thousand false alarms in its own intrinsics
    list(APPEND flags_avx512 -Wno-uninitialized -Wno-maybe-uninitialized)
  endif()
endif()

if(NOT FIGUREGROUND_LEVELS)
  set(FIGUREGROUND_LEVELS baseline)
  if(NOT CMAKE_CROSSCOMPILING)
    include(CheckCXXSourceRuns)
    check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"avx512vl\"); }" host_avx512)
    check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"avx2\"); }" host_avx2)
    if(host_avx512)
      list(APPEND FIGUREGROUND_LEVELS avx512)
    elseif(host_avx2)
      list(APPEND FIGUREGROUND_LEVELS avx2)
    endif()
  endif()
endif()
