// A tool as it would be written for rocprofiler, but for its include and what produces its records.
#include <gpu_buffer_rocprofiler.h>

#include <cassert>
#include <iostream>
#include <stdexcept>
#include <string>

namespace {
constexpr uint32_t kernel_dispatch = 4;

struct dispatch_record {
  uint64_t start_timestamp;
  uint64_t end_timestamp;
};

struct totals {
  size_t calls = 0;
  size_t kernels = 0;
  uint64_t time = 0;
};

rocprofiler_context_id_t client_context = {3};
rocprofiler_buffer_id_t client_buffer = {};

void tool_tracing_callback(rocprofiler_context_id_t context, rocprofiler_buffer_id_t buffer_id,
                           rocprofiler_record_header_t** headers, size_t num_headers, void* user_data,
                           uint64_t drop_count) {
  assert(context.handle == client_context.handle && buffer_id.handle == client_buffer.handle);
  assert(num_headers > 0 && drop_count == 0);
  auto* sum = static_cast<totals*>(user_data);
  sum->calls++;
  for (size_t i = 0; i < num_headers; ++i) {
    auto* header = headers[i];
    assert(header->hash == rocprofiler_record_header_compute_hash(header->category, header->kind));
    if (header->category != ROCPROFILER_BUFFER_CATEGORY_TRACING || header->kind != kernel_dispatch) {
      throw std::runtime_error{"unknown kind " + std::to_string(header->kind)};
    }
    auto* record = static_cast<dispatch_record*>(header->payload);
    sum->kernels++;
    sum->time += record->end_timestamp - record->start_timestamp;
  }
}

void produce(uint32_t kind, int count) {
  for (int i = 0; i < count; i++) {
    gpu_buffer_rocprofiler_emplace(client_buffer, ROCPROFILER_BUFFER_CATEGORY_TRACING, kind,
                                   dispatch_record{500, 1500});
  }
}
}  // namespace

int main() {
  totals sum;
  rocprofiler_callback_thread_t thread = {};
  const auto success = ROCPROFILER_STATUS_SUCCESS;
  assert(rocprofiler_create_buffer(client_context, 1 << 20, 1 << 19, ROCPROFILER_BUFFER_POLICY_LOSSLESS,
                                   tool_tracing_callback, &sum, &client_buffer) == success);
  assert(rocprofiler_create_callback_thread(&thread) == success);
  assert(rocprofiler_assign_callback_thread(client_buffer, thread) == success);

  produce(kernel_dispatch, 1000);
  assert(rocprofiler_flush_buffer(client_buffer) == success);
  produce(9, 1);
  assert(rocprofiler_flush_buffer(client_buffer) == success);
  produce(kernel_dispatch, 1);
  assert(rocprofiler_destroy_buffer(client_buffer) == success);
  assert(rocprofiler_flush_buffer(client_buffer) == ROCPROFILER_STATUS_ERROR_BUFFER_NOT_FOUND);
  std::cout << sum.calls << " calls, " << sum.kernels << " kernels, " << sum.time << " ns\n";
}
