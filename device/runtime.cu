#include "device/runtime.h"

#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

kws_status gpu_check(int cuda_error, const char *action, kws_error *error) {
    cudaError_t cause = (cudaError_t)cuda_error;
    if (cause == cudaSuccess)
        return KWS_OK;
    (void)cudaGetLastError(); // or the next launch would be blamed for it
    switch (cause) {
    case cudaErrorMemoryAllocation:
        return FAIL(error, KWS_ERROR_DEVICE_MEMORY, "the GPU is out of memory: it failed to %s", action);
    case cudaErrorNoDevice:
        return FAIL(error, KWS_ERROR_NO_DEVICE, "no usable GPU: this machine has no NVIDIA card that is visible");
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
        return FAIL(error, KWS_ERROR_NO_DEVICE, "no usable GPU: the NVIDIA driver is missing, or too old for CUDA %d",
                    CUDART_VERSION / 1000);
    case cudaErrorNoKernelImageForDevice:
        return FAIL(error, KWS_ERROR_NO_DEVICE, "no usable GPU: this build has no kernels for the card");
    default:
        return FAIL(error, KWS_ERROR_DEVICE, "the GPU failed to %s: %s", action, cudaGetErrorString(cause));
    }
}

// Only the driver can go back to a context of the caller's own, or to none. The runtime would make one on device 0,
// at a cost of hundreds of megabytes on a card that may be another's.
#define DRIVER_FUNCTION(name) (decltype(name) *)dlsym(dlopen("libcuda.so.1", RTLD_LAZY), #name)

static CUcontext current_context() {
    static auto *const get_context = DRIVER_FUNCTION(cuCtxGetCurrent);
    CUcontext context = nullptr;
    return get_context(&context) == CUDA_SUCCESS ? context : nullptr;
}

static int exchange_capture_mode(int wanted) {
    cudaStreamCaptureMode mode = (cudaStreamCaptureMode)wanted;
    (void)gpu_check(cudaThreadExchangeStreamCaptureMode(&mode), "", nullptr);
    return mode;
}

kws_status gpu_enter(int index, gpu_caller *previous, kws_error *error) {
    int count = 0;
    TRY(gpu_check(cudaGetDeviceCount(&count), "start", error));
    if (index < 0 || index >= count)
        return FAIL(error, KWS_ERROR_NO_DEVICE, "no usable GPU: there is no GPU %d, as this machine has %d", index,
                    count);
    previous->context = current_context();
    TRY(gpu_check(cudaSetDevice(index), "start", error));
    // Or our allocations and waits would fail, and spoil the graph, while any thread captures another stream.
    previous->capture_mode = exchange_capture_mode(cudaStreamCaptureModeRelaxed);
    return KWS_OK;
}

void gpu_leave(gpu_caller previous) {
    static auto *const set_context = DRIVER_FUNCTION(cuCtxSetCurrent);
    exchange_capture_mode(previous.capture_mode);
    (void)set_context((CUcontext)previous.context);
}

void gpu_respect_capture(gpu_caller previous, void *stream) {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    (void)gpu_check(cudaStreamIsCapturing((cudaStream_t)stream, &capture), "", nullptr);
    if (capture != cudaStreamCaptureStatusNone)
        exchange_capture_mode(previous.capture_mode);
}

kws_status gpu_free_bytes(size_t *size, kws_error *error) {
    size_t total = 0;
    return gpu_check(cudaMemGetInfo(size, &total), "describe itself", error);
}

kws_status gpu_reserve(gpu_buffer *self, size_t size, kws_error *error) {
    if (self->data && size <= self->capacity)
        return KWS_OK;
    // Slack spares batches of slightly different sizes from reallocating, which waits for the whole card.
    size = round_up(size + MIN(size / 8, 8 << 20) + 1, 256);
    gpu_release(self);
    void *data = nullptr;
    cudaError_t result = self->pinned ? cudaMallocHost(&data, size) : cudaMalloc(&data, size);
    TRY(gpu_check(result, self->pinned ? "pin host memory" : "allocate working memory", error));
    self->data = data;
    self->capacity = size;
    return KWS_OK;
}

void gpu_release(gpu_buffer *self) {
    if (self->data)
        (void)gpu_check(self->pinned ? cudaFreeHost(self->data) : cudaFree(self->data), "", nullptr);
    self->data = nullptr;
    self->capacity = 0;
}

kws_status gpu_stream_new(void **stream, kws_error *error) {
    return gpu_check(cudaStreamCreateWithFlags((cudaStream_t *)stream, cudaStreamNonBlocking), "make a stream", error);
}

void gpu_stream_free(void *stream) {
    if (stream)
        (void)gpu_check(cudaStreamDestroy((cudaStream_t)stream), "", nullptr);
}

kws_status gpu_stream_wait(void *stream, kws_error *error) {
    return gpu_check(cudaStreamSynchronize((cudaStream_t)stream), "finish its work", error);
}

kws_status gpu_stream_follow(void *stream, void *event, kws_error *error) {
    return gpu_check(cudaStreamWaitEvent((cudaStream_t)stream, (cudaEvent_t)event), "wait for the rows' producer",
                     error);
}

kws_status gpu_copy(void *to, const void *from, size_t size, void *stream, kws_error *error) {
    if (!size)
        return KWS_OK;
    return gpu_check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, (cudaStream_t)stream), "copy memory", error);
}

kws_status gpu_fill(void *to, int byte, size_t size, void *stream, kws_error *error) {
    return size ? gpu_check(cudaMemsetAsync(to, byte, size, (cudaStream_t)stream), "clear memory", error) : KWS_OK;
}
