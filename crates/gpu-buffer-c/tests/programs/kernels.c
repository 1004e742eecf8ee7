/* An OpenCL program that knows nothing of the tracer: 2,000 of one kernel, and 1,000 of another. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <assert.h>

static const char *source = "kernel void bump(global int *n) { atomic_inc(n); }"
                            "kernel void leap(global int *n) { atomic_add(n, 1000); }";

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  assert(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
  assert(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  assert(clBuildProgram(program, 1, &device, NULL, NULL, NULL) == CL_SUCCESS);

  cl_queue_properties loose[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  cl_command_queue queues[] = {clCreateCommandQueue(context, device, 0, NULL),
                               clCreateCommandQueueWithProperties(context, device, loose, NULL)};
  cl_kernel kernels[] = {clCreateKernel(program, "bump", NULL), clCreateKernel(program, "leap", NULL)};
  cl_int total = 0;
  cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof total, &total, NULL);
  for (int i = 0; i < 3000; i++) {
    cl_kernel kernel = kernels[i % 3 == 0];
    size_t items = 4;
    cl_event event = NULL;
    assert(clSetKernelArg(kernel, 0, sizeof memory, &memory) == CL_SUCCESS);
    assert(clEnqueueNDRangeKernel(queues[i % 2], kernel, 1, NULL, &items, NULL, 0, NULL,
                                  i % 5 ? NULL : &event) == CL_SUCCESS);
    assert(!event || (clWaitForEvents(1, &event) | clReleaseEvent(event)) == CL_SUCCESS);
  }
  assert((clFinish(queues[0]) | clFinish(queues[1])) == CL_SUCCESS);
  clEnqueueReadBuffer(queues[0], memory, CL_TRUE, 0, sizeof total, &total, 0, NULL, NULL);
  assert(total == 4 * (2000 + 1000 * 1000));
  return 0;
}
