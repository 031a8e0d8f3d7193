// The kernels' thread pool. A decoding step makes hundreds of parallel loops
// of some microseconds each, so workers spin briefly before they sleep.
//
// Each thread starts on its own run of a loop's tasks, and then helps the others. So
// a thread meets the same rows in one kernel after another, and they stay in its cache.
//
// No result may depend on which thread takes a task.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "simd.h"

namespace cohort {

// Treats denormals as zero, so that all threads round alike and none slows down.
class FlushDenormals {
 public:
  FlushDenormals() { _mm_setcsr(saved_ | 0x8040); }
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
};

class Pool {
 public:
  static Pool& shared() {
    static Pool* pool = new Pool;  // Never destroyed: its threads outlive main.
    return *pool;
  }

  long size() const { return size_; }

  // Runs task(0) to task(count - 1), on the caller too. One loop at a time.
  void run(long count, const std::function<void(long)>& task) {
    task_ = &task;
    count_ = count;
    finished_ = 0;
    for (long i = 0; i < size_; i++) runs_[i].unclaimed = end(i) - end(i - 1);
    loops_++;
    if (sleepers_ > 0) {
      std::lock_guard<std::mutex> lock(mutex_);
      wake_.notify_all();
    }
    work(0);
    for (long spins = 0; finished_ < count; spins++) relax(spins);
  }

 private:
  static constexpr std::chrono::microseconds kSpin{300};

  // One turn of a wait. Now and then it offers the core to other processes, and
  // says so.
  static bool relax(long spins) {
    bool offer = spins % 256 == 255;
    offer ? std::this_thread::yield() : _mm_pause();
    return offer;
  }

  Pool() {
    const char* threads = std::getenv("COHORT_KERNEL_THREADS");
    size_ = std::max<long>(
        1, threads ? std::atol(threads) : std::thread::hardware_concurrency());
    runs_ = std::make_unique<Run[]>(size_);
    for (long i = 1; i < size_; i++) std::thread([this, i] { serve(i); }).detach();
  }

  // Of a thread's run.
  long end(long thread) const { return count_ * (thread + 1) / size_; }

  // A claim keeps its loop from ending, so task_ and count_ are read after it.
  void work(long self) {
    long done = 0;
    for (long i = 0; i < size_; i++) {
      const long thread = (self + i) % size_;
      std::atomic<long>& unclaimed = runs_[thread].unclaimed;
      for (long left = unclaimed; left > 0;) {
        if (!unclaimed.compare_exchange_weak(left, left - 1)) continue;
        (*task_)(end(thread) - left);
        done++;
        left = unclaimed;
      }
    }
    if (done > 0) finished_ += done;
  }

  void serve(long self) {
    FlushDenormals flush;
    for (;;) {
      const long seen = loops_;
      work(self);
      auto until = std::chrono::steady_clock::now() + kSpin;
      for (long spins = 0; loops_ == seen; spins++) {
        if (relax(spins) && std::chrono::steady_clock::now() > until) break;
      }
      if (loops_ != seen) continue;
      std::unique_lock<std::mutex> lock(mutex_);
      sleepers_++;
      wake_.wait(lock, [&] { return loops_ != seen; });
      sleepers_--;
    }
  }

  struct alignas(64) Run {
    std::atomic<long> unclaimed{0};
  };

  long size_;
  std::unique_ptr<Run[]> runs_;
  alignas(64) std::atomic<long> loops_{0};
  const std::function<void(long)>* task_ = nullptr;
  long count_ = 0;
  alignas(64) std::atomic<long> finished_{0};
  std::atomic<long> sleepers_{0};
  std::mutex mutex_;
  std::condition_variable wake_;
};

inline long thread_count() { return Pool::shared().size(); }

template <typename Task>
void parallel_tasks(long count, Task task) {
  if (count == 0) return;
  if (count == 1) return task(0);
  Pool::shared().run(count, std::ref(task));
}

// Calls body(i) for each i below `count`. One call touches about `values` numbers.
template <typename Body>
void parallel_for(long count, long values, Body body) {
  constexpr long kValuesPerTask = 4096;
  const long threads = thread_count(), worth = count * values / kValuesPerTask;
  const long even = worth > threads ? worth / threads * threads : std::max(1L, worth);
  const long tasks = std::min({count, even, 8 * threads});
  parallel_tasks(tasks, [&](long task) {
    for (long i = count * task / tasks; i < count * (task + 1) / tasks; i++) {
      body(i);
    }
  });
}

}  // namespace cohort
