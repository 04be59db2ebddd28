// Zeroed memory that the processes forked after it share. A page costs nothing until it is touched.
#pragma once

#include <sys/mman.h>

#include <new>

namespace lab {

template <class T>
class SharedMemory {
 public:
  explicit SharedMemory(std::size_t count = 1)
      : bytes_(count * sizeof(T)),
        data_(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0)) {
    if (data_ == MAP_FAILED) throw std::bad_alloc();
  }
  ~SharedMemory() { munmap(data_, bytes_); }
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;

  T* get() const { return static_cast<T*>(data_); }
  T* operator->() const { return get(); }

 private:
  std::size_t bytes_;
  void* data_;
};

}  // namespace lab
