// A C caller's side: arrays in a place, and matrices over them.
#pragma once

#include <gtest/gtest.h>
#include <quintet/quintet.h>

#include <complex>
#include <cstring>
#include <memory>
#include <random>
#include <vector>
#ifdef QUINTET_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

#define EXPECT_OK(call) EXPECT_EQ(call, QUINTET_SUCCESS) << quintet_last_error()

namespace quintet::test {

template <class T>
inline constexpr quintet_type type_of = std::is_integral_v<T> ? QUINTET_INT32 + (sizeof(T) == 8)
                                        : std::is_floating_point_v<T>
                                            ? QUINTET_FLOAT32 + (sizeof(T) == 8)
                                            : QUINTET_COMPLEX64 + (sizeof(T) == 16);

/// A context, on a stream of its own if it is on a GPU, and the memory that it has handed out.
class Session {
 public:
  explicit Session(quintet_place place) : place_(place) {
    void* stream = nullptr;
#ifdef QUINTET_HAS_CUDA
    if (place == QUINTET_DEVICE) {
      cudaStream_t made = nullptr;
      EXPECT_EQ(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking), cudaSuccess);
      held_.emplace_back(stream = made, [](void* it) { cudaStreamDestroy(cudaStream_t(it)); });
    }
#endif
    EXPECT_OK(quintet_context_create(&context, place, stream));
    held_.emplace_back(context, [](void* it) { quintet_context_destroy(quintet_context(it)); });
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    while (!held_.empty()) held_.pop_back();
  }

  template <class T>
  T* put(const std::vector<T>& from) {
    const std::size_t bytes = sizeof(T) * from.size();
    void* memory = nullptr;
#ifdef QUINTET_HAS_CUDA
    if (place_ == QUINTET_DEVICE) {
      EXPECT_EQ(cudaMalloc(&memory, bytes + 1), cudaSuccess);
      held_.emplace_back(memory, [](void* it) { cudaFree(it); });
    }
#endif
    if (place_ == QUINTET_HOST) held_.emplace_back(memory = std::malloc(bytes + 1), std::free);
    copy(memory, from.data(), bytes);
    return static_cast<T*>(memory);
  }

  template <class T>
  std::vector<T> get(const T* from, std::int64_t count) {
    std::vector<T> to(count);
    copy(to.data(), from, sizeof(T) * to.size());
    return to;
  }

  void copy(void* to, const void* from, std::size_t bytes) {
    EXPECT_OK(quintet_context_wait(context));
#ifdef QUINTET_HAS_CUDA
    EXPECT_EQ(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), cudaSuccess);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
#else
    if (bytes > 0) std::memcpy(to, from, bytes);
#endif
  }

  /// Each is destroyed with the session.
  void keep(quintet_matrix A) {
    held_.emplace_back(A, [](void* it) { quintet_matrix_destroy(quintet_matrix(it)); });
  }
  void keep_plan(void* plan) { held_.emplace_back(plan, quintet_plan_destroy); }

  quintet_context context = nullptr;

 private:
  quintet_place place_;
  std::vector<std::shared_ptr<void>> held_;
};

template <class Scalar, class Ordinal = std::int32_t, class Offset = std::int32_t>
struct Wrapped {
  Wrapped(Session& in, std::int64_t col_count, const std::vector<Offset>& given_offsets,
          const std::vector<Ordinal>& given_columns, const std::vector<Scalar>& given_values,
          int base)
      : rows(std::ssize(given_offsets) - 1),
        cols(col_count),
        nnz(std::ssize(given_columns)),
        offsets(in.put(given_offsets)),
        columns(in.put(given_columns)),
        values(in.put(given_values)) {
    EXPECT_OK(quintet_matrix_wrap_csr(in.context, &handle, rows, cols, nnz, offsets, columns,
                                      values, type_of<Offset>, type_of<Ordinal>, type_of<Scalar>,
                                      base));
    in.keep(handle);
  }

  std::int64_t rows, cols, nnz;
  Offset* offsets;
  Ordinal* columns;
  Scalar* values;
  quintet_matrix handle = nullptr;
};

}  // namespace quintet::test
