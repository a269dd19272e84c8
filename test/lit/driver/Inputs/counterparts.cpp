// Compiles only if each call that calls.def sends to another takes the same arguments, by the toolkit's headers.
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#undef __CUDA_API_VERSION_INTERNAL
#include <cuda_runtime_api.h>
#include <type_traits>

extern "C" CUresult cuProfilerStart(), cuProfilerStop();
extern "C" cudaError_t cudaProfilerStart(), cudaProfilerStop();

template <class T, class = void> constexpr size_t size_of = 0;
template <class T> constexpr size_t size_of<T, std::enable_if_t<!std::is_void_v<T> && !std::is_function_v<T>, decltype(void(sizeof(T)))>> = sizeof(T);

template <class A, class B> constexpr bool same() {
    if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>) {
        constexpr size_t a = size_of<std::remove_pointer_t<A>>, b = size_of<std::remove_pointer_t<B>>;
        return a == b || !a || !b;
    }
    return sizeof(A) == sizeof(B) && std::is_class_v<A> == std::is_class_v<B>;
}

// The driver's form may end with a context, which is not needed.
template <class R, class... A, class S, class... B> constexpr bool agree(R (*)(A...), S (*)(B...)) {
    if constexpr (sizeof...(A) == sizeof...(B))
        return (same<A, B>() && ...);
    else
        return agree((R(*)(A...)) nullptr, (S(*)(B..., CUcontext)) nullptr);
}

#define CALL(name, since, suffix)
#define MISSING(name, since, suffix)
#define ALIAS(name, since, suffix, target) static_assert(agree(name, target), #name);
#define SAME(name, since, suffix, where, target) ALIAS(name, since, suffix, target)
#include "api/cuda/calls.def"

static_assert(!agree(cuDeviceGetProperties, cudaGetDeviceProperties), "a difference is noticed");
