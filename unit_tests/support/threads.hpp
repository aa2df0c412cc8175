#pragma once

#include <future>
#include <vector>

namespace quintet::test {

/// In a thread that on_threads started.
inline thread_local bool is_worker = false;

/// Calls work(i) on the i-th of `count` new threads, waits for them, and throws what they threw.
template <class Work>
void on_threads(int count, const Work& work) {
  std::vector<std::future<void>> workers;
  workers.reserve(count);
  for (int i = 0; i < count; ++i) {
    workers.push_back(std::async(std::launch::async, [&work, i] {
      is_worker = true;
      work(i);
    }));
  }
  for (std::future<void>& worker : workers) worker.get();
}

}  // namespace quintet::test
